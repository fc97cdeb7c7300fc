// Prints whether a tick or a promise job runs first, from wherever this module's body runs.
const order: string[] = [];
void Promise.resolve().then(() => order.push('promise job'));
process.nextTick(() => order.push('tick'));
process.on('exit', () => console.log(order[0]));

export {};

// Work that is cut into 50 immediates is assumed to finish in 100 ms.
const deadline = setTimeout(() => console.log('BUG'), 100);
const step = (left) => (left > 0 ? setImmediate(step, left - 1) : clearTimeout(deadline));
step(50);

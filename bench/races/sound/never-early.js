// A timer may be late, but not early by more than the clock's step.
const from = performance.now();
setTimeout(() => console.log(performance.now() - from >= 38), 40);

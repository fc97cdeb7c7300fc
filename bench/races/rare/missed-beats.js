// An interval of 20 ms is assumed to beat at least four times in 150 ms.
let beats = 0;
const interval = setInterval(() => beats++, 20);
setTimeout(() => {
  clearInterval(interval);
  if (beats < 4) console.log('BUG');
}, 150);

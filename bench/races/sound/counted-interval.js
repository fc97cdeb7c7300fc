// It counts its beats, and does not assume them.
let beats = 0;
const interval = setInterval(() => {
  console.log(++beats);
  if (beats === 5) clearInterval(interval);
}, 5);

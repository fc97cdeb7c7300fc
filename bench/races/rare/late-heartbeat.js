// Heartbeats of 20 ms are assumed never to be 70 ms apart. No timer marks that limit.
const beats = [];
const interval = setInterval(() => {
  if (beats.push(performance.now()) < 5) return;
  clearInterval(interval);
  if (beats.some((at, i) => at - beats[i - 1] > 70)) console.log('BUG');
}, 20);

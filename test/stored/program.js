// The program that the stored results are of.
setTimeout(function busy() {
  console.log('timer');
  for (const end = Date.now() + 80; Date.now() < end; );
}, 0);
setImmediate(() => console.log('immediate'));
if (process.argv[2] === 'stay') setInterval(() => {}, 1000);

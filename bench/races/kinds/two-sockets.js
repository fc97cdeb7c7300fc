// two sockets' data arrives in the other order
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const net = require('node:net'),
  got = [];
let n = 0,
  a,
  b;
const ready = () => {
  if (++n === 4) a.write('a', () => setTimeout(() => b.write('b'), 5));
};
const s = net
  .createServer((c) => {
    c.on('data', (d) => {
      if (got.push(String(d)) === 2) got[0] === 'a' ? process.exit(0) : race('b first');
    });
    ready();
  })
  .listen(0, '127.0.0.1', () => {
    a = net.connect(s.address().port, '127.0.0.1', ready);
    b = net.connect(s.address().port, '127.0.0.1', ready);
  });

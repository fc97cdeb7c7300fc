// a 1 ms timer is assumed to beat a 10 ms one made just after it, while an older 10 ms timer is out
let short;
setTimeout(() => {}, 10);
setTimeout(() => {
  setTimeout(() => (short = true), 1);
  setTimeout(() => short || process.exit(7), 10);
}, 5);

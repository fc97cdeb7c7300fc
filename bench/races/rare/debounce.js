// Events 5 ms apart are assumed to fall into one debounce of 60 ms.
let flushes = 0;
let debounce;
function event(left) {
  clearTimeout(debounce);
  debounce = setTimeout(() => ++flushes === 2 && console.log('BUG'), 60);
  if (left > 0) setTimeout(() => setImmediate(event, left - 1), 5);
}
event(3);

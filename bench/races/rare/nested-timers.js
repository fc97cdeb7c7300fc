// Two timers of 10 ms in a row are assumed to beat one of 60 ms.
const deadline = setTimeout(() => console.log('BUG'), 60);
setTimeout(() => setTimeout(() => clearTimeout(deadline), 10), 10);

// One file operation is assumed to beat a 30 ms deadline.
const deadline = setTimeout(() => console.log('BUG'), 30);
require('node:fs').stat(__filename, () => clearTimeout(deadline));

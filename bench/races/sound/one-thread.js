// with one pool thread, jobs finish in the order of their submission
process.env.UV_THREADPOOL_SIZE = '1';
let next = 0;
for (let i = 0; i < 6; i++)
  require('node:fs').stat(__filename, () => i === next++ || process.exit(7));

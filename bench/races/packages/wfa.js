// write-file-atomic 2.1.0 (not in the papers; queued since 2.3): the older write lands last
const fs = require('node:fs');
const path = require('node:path');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const dir = fs.mkdtempSync(path.join(require('node:os').tmpdir(), 'hr-'));
process.on('exit', () => {
  try {
    fs.rmSync(dir, { recursive: true, force: true });
  } catch {}
});
const write = require('wfa'),
  f = `${dir}/f`;
let left = 2;
const put = (v) =>
  write(f, v, () => {
    if (!--left && fs.readFileSync(f, 'utf8') !== 'new') race('stale');
  });
put('old');
setTimeout(put, 40, 'new');

// close is not made to wait for a write (the system calls must swap, not just the callbacks)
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
const fd = fs.openSync(`${dir}/f`, 'w');
fs.write(fd, 'x', (e) => e && race(e.code));
setTimeout(() => fs.close(fd, () => {}), 20);

// fs-extra 8.1.0 (PR 736): polling for a removal calls done twice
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
const fse = require('fse'),
  file = `${dir}/f`;
let done = 0;
fs.writeFileSync(file, 'x');
const poll = setInterval(
  () =>
    fse.pathExists(file, (_e, there) => {
      if (!there) {
        clearInterval(poll);
        if (++done > 1) race('done twice');
      }
    }),
  25,
);
fse.remove(file);

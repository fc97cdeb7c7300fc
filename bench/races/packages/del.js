// del 2.2.0 (#43): a file is used while an unawaited del() removes its folder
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
const del = require('del');
fs.mkdirSync(`${dir}/out`);
for (const n of 'abc') fs.writeFileSync(`${dir}/out/${n}`, n);
fs.readdir(`${dir}/out`, (e, names) => {
  if (e) race(e.code);
  for (const n of names) fs.lstat(`${dir}/out/${n}`, (e) => e && race(e.code));
});
del(['out/**'], { cwd: dir, force: true }).catch((e) => race(e.code));

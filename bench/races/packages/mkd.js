// mkdirp 0.0.3: EEXIST on a shared parent is taken as failure (path.exists shimmed; it left Node in 0.12)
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
path.exists = fs.exists;
const { mkdirp } = require('mkd');
const make = (leaf) =>
  mkdirp(`${dir}/a/b/${leaf}`, 0o755, (e) => {
    if (e || !fs.existsSync(`${dir}/a/b/${leaf}`)) race(e?.code);
  });
make('x');
setTimeout(make, 30, 'y');

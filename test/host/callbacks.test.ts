import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, inChild, PRELUDE, ROOT, run } from '../support/child';
import { EXACT } from '../support/library';
import { buildAddon, EACH_ORDER, EACH_PHASE } from './programs';

/** `here()` is the line that calls it, and `last` is what the listener was told last. */
const SETUP = `const { host } = require(ROOT);
const here = () => Number(/:(\\d+):\\d+\\)?$/.exec(new Error().stack.split('\\n')[2])[1]);
let last;
const watch = () => host.onCallback((callback) => { last = callback; });
`;
const child = (body, options) => inChild(SETUP + body, options);

test.runIf(EXACT)('each callback is announced in its phase, pending too', async () => {
  const printed = await child(`${EACH_PHASE} watch();
    each((phase) => print([last.phase, last.iteration === host.where().iteration, last.timeNs <= performance.now() * 1e6 + 1e6]));`);
  expect(printed).toEqual(EACH_ORDER.map((phase) => [phase, true, true]));
});

test('each has the API and the line that scheduled it, even through a chain of Node', async () => {
  const printed = await child(`watch();
    const see = (line) => () => print([last.api, last.resource, last.site.file === __filename, last.site.line - line]);
    setTimeout(see(here()));
    const timer = setInterval(((line) => () => see(line)(clearInterval(timer)))(here()));
    setImmediate(see(here()));
    process.nextTick(see(here()));
    fs.readFile(__filename, see(here()));
    fs.promises.stat('.').then(see(here()));
    require('node:util').promisify(fs.access)('.').then(see(here()));
    require('node:timers/promises').setTimeout(2).then(see(here()));
    require('node:crypto').pbkdf2('', '', 1, 1, 'sha1', see(here()));
    require('node:dns').lookup('localhost', see(here()));
    const [{ port1, port2 }, madeAt] = [new MessageChannel(), here()];
    port1.once('message', see(madeAt)); port2.postMessage(0);`);
  expect(printed.sort()).toEqual(
    [
      ['setTimeout', 'Timeout'],
      ['setInterval', 'Timeout'],
      ['setImmediate', 'Immediate'],
      ['nextTick', 'TickObject'],
      ['readFile', 'FSREQCALLBACK'],
      ['stat', 'FSREQPROMISE'],
      ['access', 'FSREQCALLBACK'],
      ['setTimeout', 'Timeout'],
      ['pbkdf2', 'PBKDF2REQUEST'],
      ['lookup', 'GETADDRINFOREQWRAP'],
      ['MessageChannel', 'MESSAGEPORT'],
    ]
      .map((names) => [...names, true, 0])
      .sort(),
  );
});

test("a site is the user's line, through a dependency's own callbacks and promises", async () => {
  const cwd = folder({
    'node_modules/dep/index.js': `exports.later = (done) => setTimeout(() => setImmediate(done));
      exports.waits = async () => { await 0; await new Promise((done) => setTimeout(done)); };`,
    'a.js': `${PRELUDE}${SETUP} watch(); const dep = require('dep');
      const see = (line) => print([last.api, last.site.line - line]);
      dep.later(((line) => () => see(line))(here()));
      setTimeout(async () => {
        await dep.waits(); see(here());
      }, 50);`,
  });
  expect((await run(['a.js'], { cwd })).stdout).toBe('["setImmediate",0]\n["setTimeout",0]\n');
});

test('a site goes through a source map, and past the dependencies in a bundle', async () => {
  const cwd = folder({
    'node_modules/dep/index.js': 'exports.later = (done) => setImmediate(done);',
    'src/a é.ts': `import { later } from 'dep';\ninterface Unused {\n  a: 1;\n}
      require(process.argv[2]).host.onCallback(({ site }) => console.log(site.file, site.line));
      later(() => {});`,
  });
  const flags = ['--bundle', '--minify', '--platform=node', '--sourcemap', '--outfile=out/a.js'];
  execFileSync(
    join(ROOT, 'node_modules/.bin/esbuild'),
    ['src/a é.ts', ...flags, '--log-level=error'],
    { cwd },
  );
  expect((await run(['out/a.js', ROOT], { cwd })).stdout).toBe(`${join(cwd, 'src/a é.ts')} 6\n`);
});

test('sites stay true while code is optimised, made anew and collected', async () => {
  const [wrong, checked] = await child(
    `watch();
    let [wrong, checked] = [0, 0];
    const check = (line) => { checked++; if (last.site.line !== line) wrong++; };
    const compile = (lines) => require('node:vm').runInThisContext(
      '(schedule, check) => {' + '\\n'.repeat(lines) + 'schedule(check, ' + (lines + 1) + '); }', { filename: '/made.js' });
    const [a, b] = [here() + 2, here() + 3];
    function hot(i) {
      if (i % 2) process.nextTick(check, a);
      else process.nextTick(check, b);
    }
    (function round(left) {
      for (let i = 0; i < 2000; i++) hot(i);
      for (let i = 0; i < 50; i++) compile((left + i) % 37)(process.nextTick, check);
      if (left % 8 === 0) gc();
      if (left > 0) setImmediate(round, left - 1);
    })(40);
    process.on('exit', () => { print(wrong); print(checked); });`,
    { flags: ['--expose-gc'] },
  );
  expect([wrong, checked]).toEqual([0, 41 * 2050]);
});

test('promise jobs and scopes are no callbacks, and what a listener schedules is not reported', async () => {
  const printed = await child(`const heard = [];
    for (let i = 0; i < 2; i++) host.onCallback(({ api }) => {
      if (i === 0) heard.push(api);
      process.nextTick(() => setImmediate(() => fs.promises.stat('.').then(() => setTimeout(() => {}))));
    });
    setImmediate(async () => {
      await 0;
      queueMicrotask(() => {});
      require('node:async_hooks').AsyncResource.bind(() => {})();
      process.nextTick(() => setTimeout(() => {}, 20));
    });
    process.on('exit', () => print(heard));`);
  expect(printed).toEqual([['setImmediate', 'nextTick', 'setTimeout']]);
});

test("a listener's exception is an ordinary one, and stop and detach end the listening", async () => {
  const printed = await child(`process.on('uncaughtException', ({ message }) => print(message));
    const first = host.onCallback(() => { first.stop(); throw new Error('boom'); });
    setImmediate(() => {
      print('ran');
      setTimeout(() => { host.onCallback(() => print('heard')); host.detach(); setImmediate(print, 'end'); });
    });`);
  expect(printed).toEqual(['ran', 'boom', 'end']);
});

test('what was scheduled before the listening has no site, and what has finished is forgotten', async () => {
  const printed = await child(
    `setTimeout(() => {
      print([last.resource, last.api, last.site]);
      let payload = { big: 1 };
      const weak = new WeakRef(payload);
      clearTimeout(setTimeout(() => {}, 1e6, payload));
      setImmediate(((held) => () => held && later(weak))(payload));
      payload = undefined;
    });
    watch();
    function later(weak) { setTimeout(() => { gc(); print(weak.deref() === undefined); }, 20); }`,
    { flags: ['--expose-gc'] },
  );
  expect(printed).toEqual([['Timeout', 'setTimeout', null], true]);
});

test('a million callbacks, each scheduled by the one before, fit in a small heap', async () => {
  const printed = await child(
    `let heard = 0;
    host.onCallback(() => heard++);
    (function again(left) { left ? (left % 2 ? setImmediate : process.nextTick)(again, left - 1) : print(heard); })(1e6);`,
    { flags: ['--max-old-space-size=32'] },
  );
  expect(printed).toEqual([1e6]);
});

test.runIf(EXACT)('a callback in a run that another addon nests is marked', async () => {
  const printed =
    await child(`const run = require(${JSON.stringify(buildAddon('nested'))}); watch();
    fs.stat('.', () => {
      let done = false;
      print(last.nested);
      setTimeout(() => { done = true; print([last.phase, last.nested]); }, 5);
      while (!done) run(1);
      setImmediate(() => print(last.nested));
    });`);
  expect(printed).toEqual([false, ['timers', true], false]);
});

test('keptAlive has what is referenced and unfinished, and nothing else', async () => {
  const [timers, none] = await child(`watch();
    const brief = () => host.keptAlive().map(({ type, resource, count, site }) => [type, resource, count, site?.line - base]);
    const base = here();
    const many = [1, 2, 3].map(() => setTimeout(() => {}, 1e6));
    setInterval(() => {}, 5).unref(); clearTimeout(setTimeout(() => {}, 5)); setImmediate(() => {}).unref();
    require('node:crypto').pbkdf2Sync('', '', 1, 1, 'sha1'); fs.watch(__filename).unref(); fs.watch(__filename).close();
    fs.stat('.', () => setTimeout(() => {
      print(brief());
      many.forEach(clearTimeout);
      print(brief());
    }, 20));`);
  expect([timers, none]).toEqual([[['timer', 'Timeout', 3, 1]], []]);
});

test('keptAlive leaves out the immediate that is running, and has those behind it', async () => {
  const printed = await child(`watch();
    const see = () => print(host.keptAlive().filter(({ type }) => type === 'idle').map(({ count }) => count));
    setImmediate(see);
    setImmediate(see);`);
  expect(printed).toEqual([[1], []]);
});

test('keptAlive counts what it has no owner for, and guesses nothing', async () => {
  const [list] = await child(`setTimeout(() => {}, 1e6); setInterval(() => {}, 5).unref();
    for (let i = 0; i < 3; i++) require('node:crypto').pbkdf2('', '', 1, 1, 'sha1', () => {});
    print(host.keptAlive());
    process.exit();`);
  expect(list).toMatchObject([
    { type: 'timer', resource: 'Timeout', detail: '', count: 1, site: null },
    { type: 'request', resource: null, detail: '', count: 3, site: null },
  ]);
});

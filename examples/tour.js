// What `npm start` shows: a real libuv loop, stepped under each run mode, and the famous race.
const { Loop, race: count } = require('uvscope');

/** Runs `loop` and prints the phases of each iteration, with the callbacks that ran in them. */
function show(title, mode, schedule) {
  const loop = new Loop();
  const rows = new Map();
  loop.onPhase(({ phase, iteration }) => {
    rows.set(iteration, [...(rows.get(iteration) ?? []), phase]);
  });
  schedule(loop, (name) => () => {
    const row = rows.get(loop.where().iteration);
    row[row.length - 1] += `[${name}]`;
  });
  console.log(`\n${title}`);
  for (let alive = true; alive; rows.clear()) {
    alive = loop.run(mode);
    for (const [iteration, phases] of rows) console.log(`  ${iteration}  ${phases.join(' > ')}`);
    console.log(`     run('${mode}') returned ${alive}`);
    // `nowait` never sleeps, so wait here rather than print a thousand empty passes.
    if (alive && mode === 'nowait') sleep(loop.backendTimeoutMs);
  }
  loop.close();
}

function sleep(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function everyPhase(loop, named) {
  const once = (handle) =>
    handle.start(() => {
      named('handle')();
      handle.stop();
    });
  once(loop.idle());
  once(loop.prepare());
  loop.timer().start(named('0 ms'), 0);
  loop.timer().start(named('20 ms'), 20);
  loop.connect('/no/such/socket', named('connect error'));
  loop.async(named('async')).send().unref();
  loop.setImmediate(named('immediate'));
  loop.timer().close(named('closed'));
}

function race(loop, named) {
  loop.setTimeout(named('timeout'), 0);
  loop.setImmediate(named('immediate'));
}

console.log(`A private loop on libuv ${process.versions.uv}, in Node ${process.versions.node}.`);
console.log('Each row is an iteration: the phases entered, with [the callbacks] run in each.');

show("'default' runs until nothing is left:", 'default', everyPhase);
show("'once' makes one pass, and may sleep in poll:", 'once', everyPhase);
show("'nowait' makes one pass, and never sleeps:", 'nowait', everyPhase);

show('A timeout against an immediate, scheduled at the start:', 'default', race);
show('The same, when 2 ms pass before the loop starts:', 'default', (loop, named) => {
  race(loop, named);
  sleep(2);
});
show('The same from an I/O callback, where the immediate always wins:', 'default', (loop, named) =>
  loop.readFile(__filename, () => {
    named('readFile')();
    race(loop, named);
    sleep(2);
  }),
);

count(`${__dirname}/race.js`, { trials: 30 }).then(({ results: [{ trials, outcomes }] }) => {
  console.log(`\nThe same race on Node's own loop, in ${trials} fresh processes:`);
  for (const { stdout, count: times } of outcomes) {
    console.log(
      `  ${String(times).padStart(2)} ${'█'.repeat(times).padEnd(trials)} ${stdout.trim().replace('\n', ', ')}`,
    );
  }
  console.log('\nNext, ask why: npx uvscope race --explain examples/race.js');
});

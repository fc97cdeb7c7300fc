import { CLI, compare, nodeMs, ROOT, script } from './measure';

export async function tracing(): Promise<void> {
  const empty = script('empty.js', '');
  const small = script('small.js', "setImmediate(() => console.log('x'));");
  const relay = script(
    'relay.js',
    "require('child_process').spawn(process.execPath, [process.argv[2]]).stdout.pipe(process.stdout);",
  );
  await compare(
    'trace of a one-line script (ms)',
    {
      'bare start-up': () => nodeMs(empty),
      'the script': () => nodeMs(small),
      'one Node piping another': () => nodeMs(relay, small),
      trace: () => nodeMs(CLI, 'trace', small),
    },
    31,
  );

  const large = script('large.js', 'for (let i = 0; i < 200000; i++) console.log(i);');
  await compare(
    'trace of 200,000 lines (ms)',
    { 'the script': () => nodeMs(large), trace: () => nodeMs(CLI, 'trace', large) },
    3,
  );
}

export async function commands(): Promise<void> {
  const small = script('small.js', "setImmediate(() => console.log('x'));");
  const spinning = script(
    'spinning.js',
    '(function again(n) { n && setImmediate(again, n - 1); })(17000);',
  );
  await compare(
    'A one-line script (ms)',
    {
      '--version': () => nodeMs(CLI, '--version'),
      "require('uvscope')": () => nodeMs(script('require.js', `require(${JSON.stringify(ROOT)});`)),
      why: () => nodeMs(CLI, 'why', small),
      profile: () => nodeMs(CLI, 'profile', small),
      '--cpu-prof': () => nodeMs('--cpu-prof', '--cpu-prof-name', 'cpu.json', small),
    },
    15,
  );
  await compare(
    'Whole commands (ms)',
    {
      'trace --html, 100,000 spans': () => nodeMs(CLI, 'trace', '--html', 'page.html', spinning),
      verify: () => nodeMs(CLI, 'verify'),
      bench: () => nodeMs(CLI, 'bench'),
    },
    1,
  );
}

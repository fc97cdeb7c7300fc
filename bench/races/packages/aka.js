// agentkeepalive 2.0.0: a timed-out socket stays in the free pool until 'close'
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const http = require('node:http'),
  Agent = require('aka');
const agent = new Agent({ keepAliveTimeout: 100, timeout: 20000 });
const server = http
  .createServer((_q, s) => s.end('ok'))
  .listen(0, '127.0.0.1', () => get(() => setTimeout(get, 130, () => process.exit(0))));
function get(next) {
  http
    .get({ host: '127.0.0.1', port: server.address().port, agent }, (r) =>
      r.resume().on('end', next),
    )
    .on('error', (e) => race(e.code));
}

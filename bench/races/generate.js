// Writes programs that rely only on orders that Node guarantees, so that no search may fail them.

/** Each is an expression for a promise. `n` is a small number, and `path()` gives a new file name. */
const PARTS = {
  file: (n) => `(async (file) => {
    await fs.promises.writeFile(file, 'x'.repeat(${n}));
    await fs.promises.appendFile(file, 'y');
    assert.equal((await fs.promises.readFile(file)).length, ${n + 1});
  })(path())`,
  stream: (n) => `(async (file) => {
    await pipeline(Readable.from(Array.from({ length: ${n} }, (_, i) => i + ',')), zlib.createGzip(), fs.createWriteStream(file));
    const read = await text(fs.createReadStream(file, { highWaterMark: 16 }).pipe(zlib.createGunzip()));
    assert.equal(read, Array.from({ length: ${n} }, (_, i) => i + ',').join(''));
  })(path())`,
  crypto: (n) => `promisify(crypto.pbkdf2)('a', 'b', ${n}, 8, 'sha1')`,
  socket: (n) => `(async (server) => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const client = net.connect(server.address().port, '127.0.0.1');
    for (let i = 0; i < ${n}; i++) client.write(String(i));
    assert.equal(await text(client.end()), '01234'.slice(0, ${n}));
    await new Promise((resolve) => server.close(resolve));
  })(net.createServer({ allowHalfOpen: true }, (peer) => peer.pipe(peer)))`,
  http: (n) => `(async (server) => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const [response] = await once(http.get({ host: '127.0.0.1', port: server.address().port, agent: false }), 'response');
    assert.equal(await text(response), '${n}');
    await new Promise((resolve) => server.close(resolve));
  })(http.createServer((_, response) => fs.stat('.', () => response.end('${n}'))))`,
  child: (n) => `(async (child, output) => {
    child.stdout.on('data', (data) => { output += data; });
    await once(child, 'close');
    assert.equal(output, '${n}\\n');
  })(spawn('echo', ['${n}']), '')`,
  equalTimers: (n) => `inOrder(${n}, (done) => setTimeout(done, ${n}))`,
  immediates: (n) => `inOrder(${n}, setImmediate)`,
  immediateFromIo: () =>
    `new Promise((resolve) => fs.stat('.', () => resolve(inOrder(2, (done, i) => (i ? setTimeout : setImmediate)(done)))))`,
  overdueTimer: () => `new Promise((resolve) => setImmediate(() => resolve(inOrder(2, (done, i) => {
    (i ? setImmediate : setTimeout)(done);
    for (const end = performance.now() + 3; performance.now() < end; );
  }))))`,
  ownPort: (n) => `new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    let heard;
    port1.once('message', () => heard());
    setTimeout(() => resolve(inOrder(2, (done, i) => {
      if (i) return setImmediate(done);
      heard = done;
      port2.postMessage(0);
    }).finally(() => port1.close())), ${n});
  })`,
};

/** Returns the source of a module that exports the program as an async function. */
module.exports = function generate(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 16) % limit;
  };
  const makers = Object.values(PARTS);
  const part = (depth) => {
    if (depth === 0) return makers[below(makers.length)](1 + below(5));
    const parts = Array.from({ length: 1 + below(3) }, () => part(depth - 1));
    return depth === 2 || below(2)
      ? `Promise.all([${parts.join(',\n')}])`
      : `(async () => { ${parts.map((each) => `await ${each};`).join('\n')} })()`;
  };
  return `const assert = require('node:assert');
const { spawn } = require('node:child_process');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { Readable } = require('node:stream');
const { text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { promisify } = require('node:util');
const zlib = require('node:zlib');

async function inOrder(count, schedule) {
  const order = [];
  const all = Array.from({ length: count }, (_, i) => new Promise((resolve) => schedule(() => resolve(order.push(i)), i)));
  await Promise.all(all);
  assert.deepEqual(order, [...order.keys()]);
}

module.exports = async function program() {
  const folder = fs.mkdtempSync(require('node:os').tmpdir() + '/sound-');
  let files = 0;
  const path = () => folder + '/' + files++;
  try {
    await ${part(2)};
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
};
if (require.main === module) module.exports();
`;
};

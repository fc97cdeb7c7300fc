// A test sleeps for 100 ms where it should wait for the reply.
const net = require('node:net');

const replies = [];
const server = net.createServer((peer) => peer.on('error', () => {}).end('hello'));
server.listen(0, '127.0.0.1', () => {
  const client = net.connect(server.address().port, '127.0.0.1');
  client.on('data', (data) => replies.push(data));
  setTimeout(() => {
    if (replies.length === 0) console.log('BUG');
    client.destroy();
    server.close();
  }, 100);
});

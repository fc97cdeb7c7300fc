// Adds the loop's figures to prom-client. Serve `register.metrics()` as you usually do.
const { register } = require('prom-client');

require('uvscope/prometheus').collect(register);

// Something to see: an immediate that blocks for 30 ms.
setImmediate(() => {
  for (const end = performance.now() + 30; performance.now() < end; );
  setTimeout(async () => console.log(await register.metrics()), 10);
});

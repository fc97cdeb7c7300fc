import { defineConfig } from 'vitest/config';

// Vitest itself needs Node 20. It forks `process.execPath` for the tests, so they can run on another.
process.env.UVSCOPE_INSTALLED_NODE = process.execPath;
process.execPath = process.env.UVSCOPE_TEST_NODE ?? process.execPath;
// No test uses TLS, and loading certificates can double the start-up time of every child.
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/leaks.ts'],
    pool: 'forks',
    maxWorkers: 2,
    testTimeout: 120_000,
  },
});

import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{harness,locks,experiments}/**/*.test.ts'],
    // Only a hang should ever reach these.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    maxWorkers: 2,
  },
});

// Three tiers, told apart by the file's name.
import { defineConfig } from 'vitest/config';

const files = (tier: string): string => `{harness,locks,experiments}/**/*${tier}.test.ts`;

export default defineConfig({
  test: {
    projects: [
      // No child process.
      { extends: true, test: { name: 'unit', include: [files('.unit')] } },
      { extends: true, test: { name: 'process', include: [files('')], exclude: [files('.{unit,system}')] } },
      // Guests, servers, browsers, installs, the tracer, and long runs and searches.
      { extends: true, test: { name: 'system', include: [files('.system')] } },
    ],
    // Only a hang should ever reach these.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // Many tests mostly wait, so two cores have room for three.
    maxWorkers: 3,
    // It slows the start of every Node process, and tests speak TLS only to their own servers.
    env: { NODE_EXTRA_CA_CERTS: '' },
  },
});

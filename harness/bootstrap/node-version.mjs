// npm only warns of a Node outside `engines`, and what then goes wrong names no cause. This must load on an old Node.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @param {string} range Alternatives of the forms `^20.19.0` and `>=24.0.0`.
 * @param {string} version
 * @returns {boolean}
 */
export function admits(range, version) {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return range.split(' || ').some((part) => {
    const [leastMajor = 0, leastMinor = 0] = part.replace(/^\D+/, '').split('.').map(Number);
    return major === leastMajor ? minor >= leastMinor : major > leastMajor && part.startsWith('>=');
  });
}

/**
 * @param {string} root The package's folder.
 * @returns {void}
 */
export function exitIfNodeUnsupported(root) {
  const range = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).engines.node;
  if (admits(range, process.versions.node)) return;
  console.error(`lockrace: this is Node ${process.versions.node}, and lockrace needs ${range}`);
  process.exit(3);
}

// Starts the worker's bundle from bytecode that the build saved, which spares each worker compiling it. V8 ignores
// bytecode that another version made.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { takeBackStartFlags } from './v8-flags.ts';

takeBackStartFlags();
const filename = `${__dirname}/main.cjs`;
const source = readFileSync(`${filename}.wrapped`, 'utf8');
const script = new Script(source, { filename, cachedData: readFileSync(`${filename}.bytecode`) });
// Code that comes from bytecode cannot use import() itself.
script.runInThisContext()(require, (url: string): Promise<unknown> => import(url));

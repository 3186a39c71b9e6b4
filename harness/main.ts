#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { catalogue } from './catalogue.ts';
import { main } from './cli/cli.ts';

// A trial's garbage dies young. Left alone, V8 answers a long run by growing its nursery by tens of megabytes.
setFlagsFromString('--semi-space-growth-factor=1');

process.exitCode = await main(process.argv.slice(2), catalogue);

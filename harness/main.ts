#!/usr/bin/env node
import { catalogue } from './catalogue.ts';
import { main } from './cli/cli.ts';

process.exitCode = await main(process.argv.slice(2), catalogue);

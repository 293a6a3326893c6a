#!/usr/bin/env node
// Once a flag is set, Node has to compile each of its own modules afresh, so those that every run needs come first.
import 'node:child_process';
import 'node:crypto';
import 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { requireCompiled } from '../runtime/files/compiled-code';

// Optimising PostgreSQL's grammar, which is one huge WebAssembly function, takes 28 MB and gains next to nothing.
setFlagsFromString('--wasm-tiering-budget=2000000000');

requireCompiled('./command.js');

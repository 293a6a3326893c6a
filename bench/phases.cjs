// Preloaded into a server. For each call it times the wait for the database and the work on files, and reports on SIGTERM.
const fs = require('node:fs');
const { Socket } = require('node:net');

const calls = [];
let call = {};
let waitingSince;

const { emit, write } = Socket.prototype;
Socket.prototype.emit = function (event, ...args) {
  if (event !== 'data') return emit.call(this, event, ...args);
  if (this === process.stdin) {
    calls.push((call = { wait: 0, files: 0 }));
    return emit.call(this, event, ...args);
  }
  call.wait += performance.now() - waitingSince;
  emit.call(this, event, ...args);
  waitingSince = performance.now();
  return true;
};
Socket.prototype.write = function (...args) {
  waitingSince = performance.now();
  return write.apply(this, args);
};

for (const name of ['writeSync', 'statSync', 'existsSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    const start = performance.now();
    const result = original(...args);
    call.files += performance.now() - start;
    return result;
  };
}

process.on('SIGTERM', () => {
  fs.writeFileSync(process.env.PHASES_FILE, JSON.stringify(calls));
  process.exit();
});

import { createHash, randomBytes } from 'node:crypto';

const CAPABILITIES = { localFiles: 0x80, withDatabase: 8, protocol41: 0x200, secure: 0x8000, pluginAuth: 0x80000 };

/** The MySQL type code that Doris sends for each of its types. Any other is sent as STRING. */
const TYPE_CODES = {
  BOOLEAN: 1,
  TINYINT: 1,
  INT: 3,
  DOUBLE: 5,
  BIGINT: 8,
  DATE: 10,
  DATETIME: 12,
  JSON: 245,
  DECIMAL: 246,
  TEXT: 252,
};

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const little = (value, size) => Buffer.from(Array.from({ length: size }, (_, at) => (value >>> (8 * at)) & 0xff));
const sha1 = (...parts) =>
  createHash('sha1')
    .update(bytes(...parts))
    .digest();

function cell(value) {
  if (value === null || value === undefined) return Buffer.from([0xfb]);
  const text = Buffer.from(String(value));
  return bytes(text.length < 251 ? [text.length] : [0xfd, ...little(text.length, 3)], text);
}

const OK = bytes([0, 0, 0, 2, 0, 0, 0]);
const EOF = bytes([0xfe, 0, 0, 2, 0]);
const failure = ({ errno = 1105, message }) => bytes([0xff], little(errno, 2), '#HY000', message);

function resultPackets({ columns, rows }) {
  const definitions = columns.map((column) => {
    const [name, type] = [column].flat();
    // The character set is always 33 and the flags always 0.
    const fixed = [0x0c, 33, 0, ...little(type === 'BOOLEAN' ? 1 : 255, 4), TYPE_CODES[type] ?? 254, 0, 0, 0, 0, 0];
    return bytes(...['def', '', '', '', name, name].map(cell), fixed);
  });
  return [bytes([columns.length]), ...definitions, EOF, ...rows.map((row) => Buffer.concat(row.map(cell))), EOF];
}

/** One client's connection: the handshake, then commands in turn. */
export function serveConnection(socket, doris, runText) {
  const session = {
    id: doris.nextId++,
    host: `127.0.0.1:${socket.remotePort}`,
    catalog: 'internal',
    variables: { ...doris.variables },
  };
  const salt = Buffer.from(randomBytes(10).toString('hex'));
  const send = (sequence, packets) =>
    socket.write(Buffer.concat(packets.map((packet) => bytes(little(packet.length, 3), [sequence++ & 0xff], packet))));
  const offered = little(
    Object.values(CAPABILITIES).reduce((a, b) => a | b),
    4,
  );
  const middle = bytes(offered.subarray(0, 2), [33, 0, 0], offered.subarray(2), [21], Buffer.alloc(10));
  const greeting = bytes('\x0a5.7.99\0', little(session.id, 4), salt.subarray(0, 8), [0], middle, salt.subarray(8));
  send(0, [bytes(greeting, '\0mysql_native_password\0')]);

  async function signIn(payload) {
    const userEnd = payload.indexOf(0, 32);
    const user = payload.toString('utf8', 32, userEnd);
    const proofEnd = userEnd + 2 + payload[userEnd + 1];
    const password = doris.passwords[user];
    const mask = sha1(salt, sha1(sha1(password ?? '')));
    const expected = password ? sha1(password).map((byte, at) => byte ^ mask[at]) : Buffer.alloc(0);
    if (password === undefined || !payload.subarray(userEnd + 2, proofEnd).equals(expected)) {
      doris.failedLogins = (doris.failedLogins ?? 0) + 1;
      throw { errno: 1045, message: `Access denied for user '${user}@127.0.0.1' (using password: YES)` };
    }
    session.user = user;
    doris.sessions.add(session);
    const database = payload[0] & CAPABILITIES.withDatabase && payload.toString('utf8', proofEnd, payload.indexOf(0, proofEnd));
    if (database) await runText(doris, session, `USE ${database}`);
  }

  async function answer(sequence, payload) {
    try {
      if (!session.user) return send(sequence, [await signIn(payload).then(() => OK)]);
      if (payload[0] === 1) return socket.end();
      if (payload[0] !== 3) throw { errno: 1047, message: 'Unsupported command' };
      const result = await runText(doris, session, payload.toString('utf8', 1));
      send(sequence, result ? resultPackets(result) : [OK]);
    } catch (error) {
      send(sequence, [failure(error)]);
    }
  }

  let held = Buffer.alloc(0);
  let queue = Promise.resolve();
  socket.setNoDelay().on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readUIntLE(0, 3)) {
      const packet = held.subarray(0, 4 + held.readUIntLE(0, 3));
      held = held.subarray(packet.length);
      queue = queue.then(() => answer(packet[3] + 1, packet.subarray(4)));
    }
  });
  // A statement goes on running when its client goes away.
  socket.on('close', () => queue.then(() => doris.sessions.delete(session)));
}

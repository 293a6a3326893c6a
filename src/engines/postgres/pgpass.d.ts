declare module 'pgpass/lib/helper' {
  const helper: {
    getFileName(): string;
    getPassword(
      target: { host: string; port: number; user: string; database: string },
      lines: import('node:stream').Readable,
      done: (password: string | undefined) => void,
    ): void;
  };
  export default helper;
}

declare module 'pgpass' {
  export default function pgpass(
    target: { host: string; port: number; user: string; database: string },
    done: (password: string | undefined) => void,
  ): void;
}

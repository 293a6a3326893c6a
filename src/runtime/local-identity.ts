/** The account that this process runs as, for the audit log. */
export function localIdentity(): string {
  return process.env.USER ?? process.env.USERNAME ?? `uid ${process.getuid?.()}`;
}

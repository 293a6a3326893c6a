import { createHash } from 'node:crypto';
import type { ServerResponse } from 'node:http';

export interface SignInPage {
  readonly clientName: string | undefined;
  readonly redirectUri: string;
  readonly connections: readonly string[];
  readonly scopes: readonly string[];
  readonly user?: string;
  readonly problem?: string;
}

const STYLE = `:root{color-scheme:light dark}
body{font:16px/1.5 system-ui,sans-serif;max-width:26rem;margin:10vh auto;padding:0 1rem}
h1{font-size:1.4rem}p,li{overflow-wrap:anywhere}label{display:block;margin-top:1rem}
ul{font:13px/1.6 monospace;padding-left:1.2rem}
input,button{box-sizing:border-box;width:100%;padding:.55rem;font:inherit}
[role=alert]{border-left:4px solid #d33;padding-left:.7rem}
button{margin:1.5rem 0;border:0;border-radius:4px;background:#0b66c3;color:#fff;cursor:pointer}`;

const STYLE_DIGEST = createHash('sha256').update(STYLE).digest('base64');
const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'cache-control': 'no-store',
  'referrer-policy': 'same-origin',
  'content-security-policy': `default-src 'none'; frame-ancestors 'none'; style-src 'sha256-${STYLE_DIGEST}'`,
};

const escaped = (text: string) => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

/** The form posts to its own address, which holds the OAuth request. A client picks its own name, so its address is shown too. */
export function sendSignInPage(response: ServerResponse, status: number, page: SignInPage): void {
  const { protocol, host } = new URL(page.redirectUri);
  response.writeHead(status, HEADERS).end(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Sign in to Sluice</title>
<style>${STYLE}</style>
<h1>Sign in with your database account</h1>
<p><bdi>${escaped(page.clientName ?? 'An application')}</bdi> at <b>${escaped(`${protocol}//${host}`)}</b> asks to use
<b>${escaped(page.connections.join(', '))}</b> as you. It never sees your password. Go on only if you started this.</p>
${page.problem ? `<p role="alert">${escaped(page.problem)}</p>` : ''}
<form method="post">
<label>User<input name="user" value="${escaped(page.user ?? '')}" autocomplete="username" autocapitalize="none"
  required${page.user ? '' : ' autofocus'}></label>
<label>Password<input name="password" type="password" autocomplete="current-password"
  required${page.user ? ' autofocus' : ''}></label>
<button>Sign in and allow</button>
</form>
<details><summary>What it may do</summary><ul>${page.scopes.map((scope) => `<li>${escaped(scope)}`).join('')}</ul></details>`);
}

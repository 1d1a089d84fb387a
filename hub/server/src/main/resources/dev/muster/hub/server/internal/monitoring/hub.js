// Speaks to the hub, in the namespace that the page's address names.

import { stored } from './dom.js';

const TOKEN = /^[!-~]{1,1024}$/;

let token = stored('sessionStorage', 'token')?.match(TOKEN)?.[0] ?? '';

export const hasToken = () => token !== '';

/** Keeps a token for this tab, or throws why it cannot be one. */
export function useToken(typed) {
  if (!typed.trim()) throw new Error('Type or paste the token first.');
  if (!TOKEN.test(typed.trim())) throw new Error('A token has up to 1,024 ASCII characters, and no spaces.');
  stored('sessionStorage', 'token', token = typed.trim());
}

export function forgetToken() {
  stored('sessionStorage', 'token', token = '');
}

/** What the page shows is what its address says. */
export function place() {
  const said = new URLSearchParams(location.hash.slice(1));
  const page = Math.min(Math.max(1, parseInt(said.get('page'), 10) || 1), 1e6);
  return { namespace: said.get('namespace') ?? '', service: said.get('service') ?? '', search: said.get('search') ?? '', page };
}

export function link(change) {
  const { page, ...rest } = { ...place(), page: 1, ...change };
  return `#${new URLSearchParams(Object.entries({ ...rest, page: page > 1 ? page : '' }).filter(([, value]) => value))}`;
}

/** An error has the status and the reason of the answer, if there was one. A parameter that is a list is repeated. */
export async function ask(path, { method = 'GET', query = {}, body, timeoutMs = 15000 } = {}) {
  const parameters = Object.entries({ namespace: place().namespace, ...query })
    .flatMap(([name, values]) => [values ?? ''].flat().filter(value => value !== '').map(value => [name, value]));
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { 'Content-Type': 'application/json' }) };
  const answer = await fetch(`v1/${path}?${new URLSearchParams(parameters)}`, {
    method,
    headers,
    body: body && JSON.stringify(body),
    cache: 'no-store',
    // Under the page's own policy, a browser would hide the origin by which the hub knows its dashboard.
    referrerPolicy: 'same-origin',
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (answer.ok) return answer.status === 204 ? null : answer.json();
  // A proxy's error is not JSON.
  const error = await answer.json().catch(() => null);
  throw Object.assign(new Error(error?.message ?? `HTTP ${answer.status}`), { status: answer.status, reason: error?.reason });
}

export const ofService = (service, route) => `services/${encodeURIComponent(service)}/${route}`;

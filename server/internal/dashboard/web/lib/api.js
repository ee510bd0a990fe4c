// Calls the REST API with the token of this tab.

const TOKEN = 'bobbin.token';
const PATIENCE_MS = 20_000;

export const token = () => sessionStorage.getItem(TOKEN);
export const setToken = (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN));

// Refusal is a call that failed. Its status is 0 if the server did not answer.
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

// path`/apps/${id}` escapes what is put into it.
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

// withQuery adds the parameters that have a value.
export function withQuery(base, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `${base}?${query}` : base;
}

export async function call(route, options) {
  let response;
  try {
    const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
    response = await fetch(`/api/v1${route}`, { headers, cache: 'no-store', signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  } catch {
    throw new Refusal(0, 'the server does not answer');
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `the server answered ${response.status}`);
}

export const get = async (route, parameters = {}) => (await call(withQuery(route, parameters))).json();
export const post = (route, body) => call(route, { method: 'POST', body: JSON.stringify(body) });

// getAll reads every page of a list.
export async function getAll(route) {
  const items = [];
  let after;
  do {
    const page = await get(route, { limit: 1000, after });
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

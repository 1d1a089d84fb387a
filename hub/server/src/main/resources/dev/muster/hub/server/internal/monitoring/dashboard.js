// Asks the hub for its status once a second, and for one page of endpoints whenever that or the search has changed.
// Whatever the hub sends is put in the page as text, never as markup.

const POLL_MS = 1000;
const TIMEOUT_MS = 15000;
const PAGE_SIZE = 25;
const SHOWN_CHARS = 200;
const TONES = { registered: 'good', joined: 'good', withdrew: 'quiet', replaced: 'warn' };
const ROLE_TONES = { leader: 'good', follower: '', unreachable: 'bad', unknown: 'warn' };

const byId = id => document.getElementById(id);
const count = number => number.toLocaleString('en');
const linked = new URLSearchParams(location.hash.slice(1));
const wanted = { search: linked.get('search') ?? '', service: linked.get('service') ?? '', offset: 0 };
const drawn = new Map();
let listed = '';
let total = 0;
let pending = false;
let wake = () => {};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Leaves alone a list that has not changed, so that its selection and focus last. */
function fill(id, items, draw) {
  const key = JSON.stringify(items);
  if (drawn.get(id) !== key) {
    drawn.set(id, key);
    const scrolled = byId(id).scrollTop;
    byId(id).replaceChildren(...items.map(draw));
    byId(id).scrollTop = scrolled;
  }
}

function duration(millis) {
  const units = [['d', 86400000], ['h', 3600000], ['min', 60000]];
  const [unit, size] = units.find(([, each]) => millis >= 2 * each) ?? ['s', 1000];
  return `${Math.floor(millis / size)} ${unit}`;
}

/** A browser may forbid storage, and the page then forgets. */
function stored(area, key, value) {
  try {
    return value === undefined ? window[area].getItem(key) : window[area].setItem(key, value);
  } catch {
    return null;
  }
}

let token = stored('sessionStorage', 'token');

async function get(path) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const answer = await fetch(path, { headers, cache: 'no-store', signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await answer.json();
  if (!answer.ok) throw Object.assign(new Error(body.message), { status: answer.status });
  return body;
}

function showState(text, tone) {
  setText('state', text);
  byId('state').className = `badge ${tone}`;
}

function showStatus(status) {
  showState(status.ready ? 'ready' : 'not ready', status.ready ? 'good' : 'bad');
  setText('about', `${status.store} store, ${status.continuity} · up ${duration(status.uptime_ms)} · hub ${status.hub_id.slice(0, 8)}`);
  for (const name of ['services', 'endpoints', 'registrations', 'watches']) setText(`${name}-count`, count(status[name]));
  byId('withdrawing').hidden = status.withdrawals.length === 0;
  fill('withdrawals', status.withdrawals.map(leaving => ({ ...leaving, waited_ms: duration(leaving.waited_ms) })), withdrawalRow);
  fill('recent', status.recent.length ? status.recent : [null], changeItem);
}

/** A hub that runs alone has no address, and no members worth showing. */
function showCluster(cluster) {
  const members = cluster?.members.filter(member => member.address) ?? [];
  byId('cluster').hidden = members.length === 0;
  fill('members', members.map(member => ({ ...member, own: member.name === cluster.name })), memberRow);
}

function memberRow({ name, own, address, role, lag }) {
  return element('tr', '',
    element('td', '', name, element('span', 'quiet', own ? ' (this one)' : '')),
    element('td', 'address', address),
    element('td', ROLE_TONES[role], role),
    element('td', 'number', lag === null ? '' : count(lag)));
}

function withdrawalRow({ service, id, waited_ms: waited, callers, waiting_for: names }) {
  const unnamed = callers > names.length ? [` and ${count(callers - names.length)} more`] : [];
  return element('tr', '',
    element('td', '', service),
    element('td', 'address', id),
    element('td', 'number', waited),
    element('td', '', ...names.map(name => element('span', 'pair', name)), ...unnamed));
}

function changeItem(change) {
  if (!change) return element('li', 'quiet', 'None since this hub started');
  const time = element('time', '', new Date(change.time_ms).toLocaleTimeString(undefined, { hourCycle: 'h23' }));
  time.dateTime = time.title = new Date(change.time_ms).toISOString();
  const address = element('span', 'address quiet', change.address);
  address.title = change.id;
  const reason = `${change.arrival ? '+' : '−'} ${change.reason.replace('_', ' ')}`;
  return element('li', '', element('span', '', change.service), element('span', TONES[change.reason] ?? 'bad', reason), address, time);
}

function endpointRow({ service, endpoint: { id, host, port, weight, metadata } }) {
  const address = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  const pairs = Object.entries(metadata).map(([key, value]) => {
    const text = key === 'muster.peer' ? 'node' : `${key}=${value}`;
    const pair = element('span', 'pair', text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS)}…` : text);
    pair.title = text;
    return pair;
  });
  return element('tr', '',
    element('td', '', service),
    element('td', 'address', address),
    element('td', 'quiet', id === address ? '' : id),
    element('td', 'number', count(weight)),
    element('td', '', ...pairs));
}

function showListing(listing) {
  total = listing.total;
  const services = [{ name: '' }, ...listing.services];
  if (!services.some(service => service.name === wanted.service)) services.push({ name: wanted.service, endpoints: total });
  fill('services', services, ({ name, endpoints }) => new Option(name ? `${name} (${count(endpoints)})` : 'All services', name));
  if (byId('services').value !== wanted.service || byId('services').selectedIndex < 0) byId('services').value = wanted.service;
  const unlisted = listing.service_total - listing.services.length;
  setText('more-services', unlisted > 0 ? `and ${count(unlisted)} more: search to find them` : '');
  fill('endpoints', listing.matches, endpointRow);
  const nothing = wanted.search || wanted.service ? 'No endpoint matches' : 'Nothing is registered';
  setText('range', total ? `${count(wanted.offset + 1)}–${count(wanted.offset + listing.matches.length)} of ${count(total)}` : nothing);
  byId('previous').ariaDisabled = wanted.offset === 0;
  byId('next').ariaDisabled = wanted.offset + PAGE_SIZE >= total;
}

async function refresh() {
  const status = await get('v1/status');
  showStatus(status);
  showCluster(status.store === 'disk' ? await get('v1/cluster') : null);
  const query = new URLSearchParams({ ...wanted, limit: PAGE_SIZE });
  if (!wanted.service) query.delete('service');
  const version = `${status.hub_id} ${status.revision} ${query}`;
  if (version === listed) return;
  const listing = await get(`v1/endpoints?${query}`);
  if (pending) return;
  if (listing.total > 0 && wanted.offset >= listing.total) {
    want({ offset: Math.floor((listing.total - 1) / PAGE_SIZE) * PAGE_SIZE });
  } else {
    listed = version;
    showListing(listing);
  }
}

function showProblem(failure) {
  const locked = failure?.status === 401;
  document.body.classList.toggle('stale', Boolean(failure));
  byId('login').hidden = !locked;
  byId('problem').hidden = !failure || (locked && !token);
  if (failure) {
    if (locked || !failure.status) showState(locked ? 'locked' : 'unreachable', 'bad');
    setText('problem', failure.status ? `The hub says: ${failure.message}` : 'The hub does not answer. This is what it last showed.');
  }
}

function want(change) {
  Object.assign(wanted, change);
  const link = Object.entries({ search: wanted.search, service: wanted.service }).filter(([, value]) => value);
  history.replaceState(null, '', `#${new URLSearchParams(link)}`);
  pending = true;
  wake();
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

byId('search').value = wanted.search;
byId('search').addEventListener('input', event => want({ search: event.target.value, offset: 0 }));
byId('services').addEventListener('change', event => want({ service: event.target.value, offset: 0 }));
byId('previous').addEventListener('click', () => want({ offset: Math.max(0, wanted.offset - PAGE_SIZE) }));
byId('next').addEventListener('click', () => wanted.offset + PAGE_SIZE < total && want({ offset: wanted.offset + PAGE_SIZE }));
byId('theme').addEventListener('click', () => {
  const now = document.documentElement.dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  setTheme(now === 'dark' ? 'light' : 'dark');
  stored('localStorage', 'theme', document.documentElement.dataset.theme);
});
byId('login').addEventListener('submit', event => {
  event.preventDefault();
  // A header cannot hold anything else, and neither can a token.
  token = byId('token').value.replace(/[^!-~]/g, '');
  stored('sessionStorage', 'token', token);
  byId('token').value = '';
  want({});
});
document.addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.matches('input')) {
    event.preventDefault();
    byId('search').focus();
  }
});
document.addEventListener('visibilitychange', () => wake());
setTheme(stored('localStorage', 'theme'));

for (;;) {
  pending = false;
  if (!document.hidden) await refresh().then(showProblem, showProblem);
  if (!pending) {
    await new Promise(resolve => {
      wake = resolve;
      setTimeout(resolve, POLL_MS);
    });
  }
}

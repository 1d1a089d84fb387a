// Keeps the page current. One loop asks for the hub's status, which is quick, and another for what the page's address names.

import { begin, cancelIfMoved, confirm, showProgress } from './actions.js';
import { byId, duration, show, stored } from './dom.js';
import { ask, forgetToken, hasToken, link, ofService, place, useToken } from './hub.js';
import * as views from './views.js';

const POLL_MS = 1000;
const STALE_MS = 2250;

/** A search costs a large hub more than the rest, so it is repeated only this often unless the revision has moved. */
const SEARCH_MS = 5000;

const DATA = ['about', 'counts', 'withdrawals', 'members', 'services', 'more-services', 'endpoints', 'range', 'shares', 'rules', 'callers', 'timeline', 'history'];

let status = null;
let answeredAt = null;
let expectedSince = performance.now();
let search = { version: '', at: 0 };
const failures = new Map();
const wakers = new Map();

/** Rises when the address or the token changes, or the token is refused. An answer from before that is dropped. */
let epoch = 0;

async function loadStatus() {
  const latest = await ask('status', { timeoutMs: 5000 });
  return () => {
    status = latest;
    answeredAt = expectedSince = performance.now();
    views.showStatus(status);
    showProgress(status);
  };
}

async function loadPage() {
  const { service, search: words, page } = place();
  const version = `${epoch} ${status?.hub_id} ${status?.revision}`;
  const isFresh = search.version === version && performance.now() - search.at < SEARCH_MS;
  const query = { search: words, service, unlisted: 1, offset: (page - 1) * views.PAGE_SIZE, limit: views.PAGE_SIZE };
  const [listing, hub, rules, events, callers, cluster] = await Promise.all([
    isFresh ? search.listing : ask('endpoints', { query }),
    ask('hub'),
    ask('rules'),
    ask('history', { query: { service, limit: views.SHOWN_EVENTS } }),
    service ? ask(ofService(service, 'callers')) : { callers: [], total: 0 },
    status?.store === 'disk' && !service ? ask('cluster') : null,
  ]);
  return () => {
    const lastPage = Math.max(1, Math.ceil(listing.total / views.PAGE_SIZE));
    if (page > lastPage) return replacePlace({ page: lastPage });
    // What changes an endpoint's state and leaves the list as it is, such as a first failed check, still makes an event.
    const newest = JSON.stringify(events.events[0]);
    if (!isFresh) search = { version, at: performance.now(), listing, newest };
    else if (newest !== search.newest) search.version = '';
    views.showHub(hub);
    views.showServices(listing);
    views.showEndpoints(listing);
    if (service) views.showShares(listing, rules.splits);
    views.showRules(rules);
    views.showCallers(callers);
    views.showHistory(events);
    views.showCluster(cluster);
    document.body.classList.remove('empty', 'loading');
  };
}

/** A token that may not read the default namespace starts in one that it may. */
async function loadNamespaces() {
  const { namespaces } = await ask('namespaces');
  return () => {
    views.showNamespaces(namespaces);
    if (!place().namespace && namespaces.length > 0 && !namespaces.includes('default')) replacePlace({ namespace: namespaces[0] });
  };
}

async function poll(load) {
  for (;;) {
    const started = epoch;
    const woken = new Promise(resolve => wakers.set(load, resolve));
    if (!document.hidden) {
      // A slow answer about the last address must not hold up the next.
      const outcome = await Promise.race([load().then(draw => ({ draw }), failure => ({ failure })), woken]);
      if (outcome && started === epoch) {
        failures.set(load, outcome.failure);
        outcome.draw?.();
        if (outcome.failure?.status === 401) load === loadNamespaces ? views.showNamespaces([]) : clearData();
        showHealth();
      }
    }
    await Promise.race([woken, new Promise(resolve => setTimeout(resolve, POLL_MS))]);
  }
}

function wake() {
  wakers.forEach(resolve => resolve());
}

function clearData() {
  if (answeredAt !== null) epoch++;
  status = answeredAt = null;
  search = { version: '', at: 0 };
  document.body.classList.add('empty');
  DATA.forEach(id => show(id));
}

/** The badge's word, and what is wrong. */
function health() {
  const failure = failures.get(loadStatus) ?? failures.get(loadPage);
  const age = answeredAt === null ? '' : ` What you see is ${duration(performance.now() - answeredAt)} old.`;
  if (failure?.status === 401) return ['locked', hasToken() ? `The hub says: ${failure.message}` : ''];
  if (failure?.status) return [failure.status === 503 ? 'not ready' : 'error', `The hub says: ${failure.message}.${failures.get(loadStatus) ? age : ''}`];
  if (failure) return ['unreachable', `The hub does not answer.${age}`];
  if (performance.now() - expectedSince > STALE_MS) return ['no answer', `The hub is not answering.${age}`];
  if (status?.ready === false) return ['not ready', `The hub takes no changes, and may be behind: its store is ${status.continuity}.`];
  return [status ? 'ready' : 'connecting', ''];
}

function showHealth() {
  const [state, problem] = health();
  show('state', state);
  show('problem', problem);
  byId('state').className = `badge ${{ ready: 'good', connecting: '', 'no answer': 'warn' }[state] ?? 'bad'}`;
  byId('problem').hidden = !problem;
  byId('login').hidden = state !== 'locked';
  byId('forget-token').hidden = !hasToken();
  document.body.classList.toggle('stale', Boolean(problem));
}

let shownPlace = place();

function onPlace() {
  const now = place();
  if (now.namespace !== shownPlace.namespace) clearData();
  // The last service's endpoints must not stand under this one's name.
  if (now.service !== shownPlace.service) document.body.classList.add('loading');
  shownPlace = now;
  document.title = [now.service, now.namespace, 'Muster'].filter(Boolean).join(' · ');
  document.body.classList.toggle('one-service', now.service !== '');
  show('title', now.service || 'All services');
  if (byId('search').value !== now.search) byId('search').value = now.search;
  cancelIfMoved();
  reload();
}

function reload() {
  epoch++;
  failures.delete(loadPage);
  wake();
}

function replacePlace(change) {
  history.replaceState(null, '', link(change));
  onPlace();
}

function turnPage(event, by) {
  if (event.target.ariaDisabled !== 'true') location.hash = link({ page: place().page + by });
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

addEventListener('hashchange', onPlace);
byId('search').addEventListener('input', event => replacePlace({ search: event.target.value }));
byId('namespace').addEventListener('change', event => { location.hash = link({ namespace: event.target.value, service: '', search: '' }); });
byId('previous').addEventListener('click', event => turnPage(event, -1));
byId('next').addEventListener('click', event => turnPage(event, 1));
byId('close').addEventListener('click', () => byId('dialog').close());
byId('action').addEventListener('submit', event => {
  event.preventDefault();
  confirm().then(reload);
});
byId('page').addEventListener('click', ({ target }) => {
  if (target.dataset.action) begin(target.dataset.action, JSON.parse(target.dataset.subject ?? 'null') ?? { service: place().service });
  if ('copy' in target.dataset) {
    // A page that is not on loopback or TLS has no clipboard, and the text is then left selected.
    getSelection().selectAllChildren(target.previousSibling);
    navigator.clipboard?.writeText(target.previousSibling.textContent).catch(() => {});
  }
});
byId('theme').addEventListener('click', () => {
  const now = document.documentElement.dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  setTheme(now === 'dark' ? 'light' : 'dark');
  stored('localStorage', 'theme', document.documentElement.dataset.theme);
});
byId('login').addEventListener('submit', event => {
  event.preventDefault();
  try {
    useToken(byId('token').value);
    show('token-problem');
    reload();
  } catch (failure) {
    show('token-problem', failure.message);
  }
  byId('token').value = '';
});
byId('forget-token').addEventListener('click', () => {
  forgetToken();
  clearData();
  views.showNamespaces([]);
  reload();
});
document.addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.matches('input') && !byId('dialog').open) {
    event.preventDefault();
    byId('search').focus();
  }
});
document.addEventListener('visibilitychange', () => {
  expectedSince = performance.now();
  wake();
});

setTheme(stored('localStorage', 'theme'));
onPlace();
setInterval(showHealth, 250);
[loadStatus, loadPage, loadNamespaces].forEach(poll);

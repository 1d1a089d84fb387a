// Draws each part of the page from the hub's answers.

import { abridged, byId, count, duration, element, percent, plural, show, time } from './dom.js';
import { link, place } from './hub.js';

export const PAGE_SIZE = 25;
export const SHOWN_EVENTS = 200;

const LEGEND_ENTRIES = 8;
const TONES = {
  good: ['leader', 'listed', 'connected', 'registered', 'joined', 'added', 'check_passed', 'confirmed'],
  warn: ['unknown', 'cordoned', 'switched_off', 'unchecked', 'reconnecting', 'replaced', 'unconfirmed'],
  bad: ['unreachable', 'failing', 'away', 'silent', 'expired', 'failed_probes', 'rolled_back', 'check_failed', 'timed_out'],
};

export const tone = word => Object.keys(TONES).find(each => TONES[each].includes(word)) ?? 'plain';
const word = text => element('span', `word ${tone(text)}`, text.replace('_', ' '));
const addressOf = ({ host, port }) => `${host.includes(':') ? `[${host}]` : host}:${port}`;
const pairsOf = where => Object.entries(where).map(([key, value]) => `${key}=${value}`);
const cell = (label, className, ...children) => element('td', { 'data-label': label, class: className }, ...children);
const serviceLink = service => element('a', { href: link({ service }) }, service);
const listedWeightOf = (service, services) => services.find(each => each.name === service)?.listed_weight ?? 0;
const none = text => element('li', 'quiet', text);

/** The page acts on a click by these attributes, so a button holds no state. */
const button = (label, action, subject) => element('button', { type: 'button', 'data-action': action, 'data-subject': JSON.stringify(subject) }, label);

export const selectorText = ({ service, id, where }) =>
  id ? `${id} in ${service}` : `${pairsOf(where).join(' and ')} in ${service ?? 'every service'}`;

export function showStatus(status) {
  const { service } = place();
  show('about', `${status.store} store, ${status.continuity} · up ${duration(status.uptime_ms)}`);
  show('counts', ...['Services', 'Endpoints', 'Registrations', 'Watches']
    .map(name => element('div', {}, element('dt', {}, name), element('dd', {}, count(status[name.toLowerCase()])))));
  const withdrawals = status.withdrawals.filter(leaving => !service || leaving.service === service);
  byId('withdrawing').hidden = withdrawals.length === 0;
  show('withdrawals', ...withdrawals.map(withdrawalRow));
}

function withdrawalRow({ service, id, waited_ms: waited, remaining_ms: remaining, callers, waiting_for: names }) {
  return element('tr', { 'data-key': `${service} ${id}` },
    cell('Service', '', service),
    cell('Id', '', abridged('address', id)),
    cell('Waited', 'number', duration(waited)),
    cell('Time left', 'number', duration(remaining)),
    cell('Yet to let go', 'wide', ...names.map(name => element('span', 'pair', name)),
      callers > names.length && ` and ${count(callers - names.length)} more`));
}

/** A hub that runs alone has no address, and no members worth showing. */
export function showCluster(cluster) {
  const members = cluster?.members.filter(member => member.address) ?? [];
  byId('cluster').hidden = members.length === 0;
  show('members', ...members.map(({ name, address, role, lag }) => element('tr', { 'data-key': name },
    cell('Name', '', name, name === cluster.name && element('span', 'quiet', ' (this one)')),
    cell('Address', 'address', address),
    cell('Role', '', word(role)),
    cell('Behind by', 'number', lag === null ? '' : count(lag)))));
}

export function showNamespaces(names) {
  const current = place().namespace || 'default';
  const all = [...new Set([...names, current])].sort();
  byId('namespaces').hidden = all.length < 2;
  show('namespace', ...all.map(name => element('option', { value: name, 'data-key': name }, name)));
  if (byId('namespace').value !== current) byId('namespace').value = current;
}

export function showServices({ services, service_total: total }) {
  const item = (name, label, size) => element('li', { 'data-key': name },
    element('a', { href: link({ service: name }), 'aria-current': name === place().service && 'page' }, element('span', {}, label), size));
  show('services', item('', 'All services'), ...services.map(({ name, endpoints, listed }) =>
    item(name, name, element('span', listed < endpoints ? 'warn' : 'quiet', listed < endpoints ? `${count(listed)} of ${count(endpoints)}` : count(listed)))));
  show('more-services', total > services.length && `and ${count(total - services.length)} more: search to find them`);
}

export function showEndpoints({ matches, total, services }) {
  const { service, search, page } = place();
  const first = (page - 1) * PAGE_SIZE;
  byId('endpoint-table').hidden = total === 0;
  show('endpoints', ...matches.map(match => endpointRow(match, services)));
  const nothing = search ? 'No endpoint matches' : `Nothing is registered${service && ` in ${service}`}`;
  show('range', total ? `${count(first + 1)}–${count(first + matches.length)} of ${count(total)}` : nothing);
  byId('previous').ariaDisabled = page === 1;
  byId('next').ariaDisabled = first + PAGE_SIZE >= total;
  byId('previous').hidden = byId('next').hidden = total <= PAGE_SIZE;
  byId('first-steps').hidden = total > 0 || search !== '';
}

function endpointRow({ service, endpoint, state, reason, listed_weight: listedWeight, static: isStatic }, services) {
  const total = listedWeightOf(service, services);
  const { id, weight, metadata } = endpoint;
  const pairs = Object.entries(metadata).map(([key, value]) => abridged('pair', key === 'muster.peer' ? 'node' : `${key}=${value}`));
  return element('tr', { 'data-key': `${service} ${id}` },
    cell('Service', 'of-all', serviceLink(service)),
    cell('Endpoint', '', abridged('address', addressOf(endpoint)), id !== addressOf(endpoint) && element('div', 'quiet', abridged('', id))),
    cell('State', '', word(state), isStatic && element('span', 'quiet', ' · static'), reason && element('div', 'quiet', abridged('', reason.replace(/^(cordoned|switched off) /, '')))),
    cell('Weight', 'number', count(weight), element('span', 'share quiet', listedWeight > 0 && total > 0 && percent(100 * listedWeight / total))),
    cell('Metadata', 'wide', ...pairs),
    element('td', 'actions', state !== 'cordoned' && button('Cordon…', 'cordon', { service, id }), isStatic && button('Remove…', 'remove', { service, id })));
}

export function showHub({ features, control_port: controlPort }) {
  const { namespace, service } = place();
  const canAct = features.includes('control');
  const control = Object.assign(new URL(location.href), canAct ? {} : { port: controlPort });
  document.body.classList.toggle('read-only', !canAct);
  show('read-only', ...canAct ? [] : ['This port only reads. ', element('a', { href: control }, 'Open the control port'), ' to cordon, split or add.']);

  // The name comes from the page's address, which anyone can write, and goes into a command.
  const name = /^\w[\w.-]*$/.test(service) ? service : 'greeter';
  const tls = location.protocol === 'https:';
  const registry = `hub://${location.hostname}:${location.port || (tls ? 443 : 80)}${namespace && `/${namespace}`}${tls ? '?tls=true' : ''}`;
  const url = `${control.origin}/v1/services/${name}/endpoints${namespace && `?namespace=${namespace}`}`;
  const command = text => element('div', 'command', element('code', {}, text), element('button', { type: 'button', 'data-copy': '' }, 'Copy'));
  show('first-steps',
    element('p', {}, 'List a server for as long as this runs:'),
    command(`muster register ${name} 127.0.0.1:12000 --registry '${registry}'`),
    element('p', {}, 'Or for 10 s, over HTTP:'),
    command(`curl -g '${url}' -H 'Content-Type: application/json' -d '{"host":"127.0.0.1","port":12000}'`));
}

/** With a split the picture has its two sides, and otherwise each endpoint of this page. */
export function showShares({ matches, services }, splits) {
  const { service } = place();
  const split = splits.find(each => each.service === service);
  const total = listedWeightOf(service, services);
  const parts = split
    ? [[pairsOf(split.where).join(' and '), split.matching], ['the others', split.others]]
      .map(([name, side]) => ({ name: `${name} (${plural(side.endpoints, 'endpoint')})`, share: side.percent }))
    : matches.filter(match => match.listed_weight > 0).slice(0, LEGEND_ENTRIES)
      .map(match => ({ name: match.endpoint.id, share: 100 * match.listed_weight / total }));
  const shown = parts.reduce((sum, part) => sum + part.share, 0);
  if (shown === 0 && total === 0) {
    show('shares', element('p', 'quiet', 'No endpoint here can take a call'));
    return;
  }
  if (shown < 99.98) parts.push({ name: 'the rest', share: 100 - shown });
  let left = 0;
  const bars = parts.map(({ share }, index) => element('rect', { class: `part-${index}`, x: `${(left += share) - share}%`, width: `${share}%`, height: '100%' }));
  show('shares',
    element('svg', { role: 'img', 'aria-label': 'Shares of the traffic' }, ...bars),
    element('ul', 'legend', ...parts.map(({ name, share }, index) =>
      element('li', { 'data-key': name }, element('span', `swatch part-${index}`), element('strong', {}, percent(share)), abridged('', name)))));
}

export function showRules({ cordons, splits }) {
  const { service } = place();
  const applies = rule => !service || !rule.service || rule.service === service;
  const items = [
    ...cordons.filter(applies).map(({ service: name, id, where, ...cordon }) => ruleItem(
      cordon, ['Cordon', selectorText({ service: name, id, where })], `matches ${plural(cordon.endpoints, 'endpoint')}`,
      button('Lift…', 'uncordon', { service: name, id, where }))),
    ...splits.filter(applies).map(split => ruleItem(
      split, ['Split', `${split.percent}% to ${selectorText(split)}`], `${percent(split.matching.percent)} on ${plural(split.matching.endpoints, 'endpoint')} now`,
      button('Clear…', 'clearSplit', { service: split.service }))),
  ];
  show('rules', ...items.length ? items : [none('No cordon and no split')]);
}

function ruleItem({ by, reason, since_ms: since, until_ms: until }, [kind, what], now, action) {
  return element('li', { 'data-key': `${kind} ${what}` },
    element('div', {},
      element('div', {}, element('strong', {}, kind), ' ', element('span', {}, what)),
      reason && element('div', {}, reason),
      element('div', 'quiet', `${now} · by ${by} · since `, time(since), ...until ? [' until ', time(until)] : [])),
    action);
}

export function showCallers({ callers, total }) {
  const items = callers.map(({ name, protocol, state, forgotten_in_ms: forgotten }) => element('li', { 'data-key': name },
    element('div', {},
      element('div', {}, name),
      element('div', 'quiet', word(state), protocol === 'watch' ? ' · a plain watch' : ` · ${protocol}`,
        !['session', 'xds'].includes(protocol) && ', which cannot confirm a withdrawal',
        forgotten !== null && ` · forgotten in ${duration(forgotten)}`)),
    forgotten !== null && button('Forget…', 'forget', { service: place().service, name })));
  show('callers', ...items, total === 0 && none('Nobody follows this service'), total > callers.length && none(`and ${count(total - callers.length)} more`));
}

export function showHistory({ events }) {
  show('history', ...events.map(eventItem), events.length === 0 && none('Nothing has happened yet'),
    events.length === SHOWN_EVENTS && none('Older events: muster history'));
  if (events.length === 0) {
    show('timeline');
    return;
  }
  const [from, to] = [events.at(-1).time_ms, events[0].time_ms];
  const marks = events.toReversed().map(({ time_ms: at, kind }) => {
    const x = `${1 + 98 * (at - from) / Math.max(1, to - from)}%`;
    const [y1, y2] = tone(kind) === 'good' ? ['8%', '50%'] : ['50%', '92%'];
    return element('line', { class: tone(kind), x1: x, x2: x, y1, y2 }, element('title', {}, kind.replace('_', ' ')));
  });
  show('timeline',
    element('svg', { role: 'img', 'aria-label': 'The events on a time line' }, element('line', { class: 'axis', x2: '100%', y1: '50%', y2: '50%' }), ...marks),
    element('div', 'bar', time(from), time(to)));
}

function eventItem({ time_ms: at, kind, service, id, address, by, detail, reason }) {
  const notes = [detail, by && `by ${by}`, reason].filter(Boolean);
  return element('li', { 'data-key': `${at} ${kind} ${service} ${id}` },
    time(at),
    word(kind),
    element('div', {},
      service && !place().service && serviceLink(service), ' ',
      id && abridged('address', id), address && address !== id && element('span', 'address quiet', ` ${address}`), ' ',
      notes.length > 0 && element('span', 'quiet', notes.join(' · '))));
}

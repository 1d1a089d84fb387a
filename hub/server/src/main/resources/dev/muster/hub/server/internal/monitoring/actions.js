// What an operator can do. Each action asks first, and then shows its progress and its outcome.

import { byId, element, plural, show, stored } from './dom.js';
import { ask, hasToken, ofService, place, useToken } from './hub.js';
import { selectorText, tone } from './views.js';

/** Proxies commonly give up on an answer after 30 s. */
const WAIT = { query: { timeout_ms: 20000 }, timeoutMs: 30000 };
const LENGTHS = { 'Until it is lifted': '', '15 minutes': 9e5, '1 hour': 36e5, '8 hours': 288e5, '1 day': 864e5 };

const field = (label, name, attributes) => element('label', {}, label, element('input', { name, autocapitalize: 'off', spellcheck: 'false', ...attributes }));
const lengthField = () => element('label', {}, 'For', element('select', { name: 'length' },
  ...Object.entries(LENGTHS).map(([label, value]) => element('option', { value }, label))));

function pairs(text) {
  const entries = text.trim().split(/\s*,\s*/).filter(Boolean).map(pair => {
    const equals = pair.indexOf('=');
    if (equals < 1) throw new Error(`"${pair}" must be KEY=VALUE`);
    return [pair.slice(0, equals).trim(), pair.slice(equals + 1).trim()];
  });
  if (new Map(entries).size < entries.length) throw new Error('Each key may be given once');
  return Object.fromEntries(entries);
}

function hostAndPort(address) {
  const [, bracketed, host, port] = address.trim().match(/^(?:\[(.+)]|([^:]+)):(\d{1,5})$/) ?? [];
  if (!port) throw new Error(`"${address}" must be HOST:PORT or [IPV6]:PORT`);
  return { host: bracketed ?? host, port: Number(port) };
}

const cordon = (selector, { length, force }, author) =>
  ask('cordons', { ...WAIT, method: 'POST', body: { ...selector, ...author, for_ms: Number(length) || null, force: Boolean(force) } });

const ACTIONS = {
  cordon: ({ service, id }) => ({
    question: `Cordon ${id} in ${service}?`,
    effect: 'It gets no new call until the cordon is lifted, even if it registers again.',
    verb: 'Cordon',
    fields: [lengthField()],
    run: (form, author) => cordon({ service, id }, form, author),
  }),
  cordonWhere: ({ service }) => ({
    question: `Cordon by metadata in ${service || 'every service'}?`,
    effect: 'Each endpoint that has these pairs gets no new call, now or when it registers later.',
    verb: 'Cordon',
    fields: [field('Metadata', 'where', { required: '', placeholder: 'zone=b' }), lengthField()],
    run: (form, author) => cordon({ service: service || null, where: pairs(form.where) }, form, author),
    ifNone: 'No endpoint matches now. The cordon holds for any that comes.',
  }),
  uncordon: ({ service, id, where }) => ({
    question: `Lift the cordon of ${selectorText({ service, id, where })}?`,
    effect: 'The endpoints that no other rule keeps out get calls again at once.',
    verb: 'Lift',
    run: (form, author) =>
      ask('cordons', { method: 'DELETE', query: { service, id, where: Object.entries(where).map(pair => pair.join('=')), ...author } }),
  }),
  split: ({ service }) => ({
    question: `Split the traffic of ${service}?`,
    effect: 'The matching endpoints get this share, however many they are. At 0% or 100% one side is unlisted. It replaces any other split.',
    verb: 'Split',
    fields: [
      field('Metadata', 'where', { required: '', placeholder: 'version=2' }),
      field('Share in percent', 'percent', { required: '', type: 'number', min: 0, max: 100, step: 0.01, placeholder: 5 }),
    ],
    run: (form, author) => ask(ofService(service, 'split'), { ...WAIT, method: 'PUT', body: { where: pairs(form.where), percent: Number(form.percent), ...author } }),
  }),
  clearSplit: ({ service }) => ({
    question: `Clear the split of ${service}?`,
    effect: 'Every endpoint gets calls by its own weight again, a side that was switched off too.',
    verb: 'Clear',
    run: (form, author) => ask(ofService(service, 'split'), { method: 'DELETE', query: author }),
  }),
  add: ({ service }) => ({
    question: 'Add a static endpoint?',
    effect: 'It has no owner and stays until it is removed. With a check, it is listed only while that passes.',
    verb: 'Add',
    fields: [
      field('Service', 'service', { required: '', value: service }),
      field('Address', 'address', { required: '', placeholder: '10.0.0.9:5432' }),
      field('Id', 'id', { placeholder: 'The address' }),
      field('Weight', 'weight', { required: '', type: 'number', min: 0, max: 65535, value: 100 }),
      field('Metadata', 'metadata', { placeholder: 'zone=a, role=primary' }),
      field('Check', 'check', { placeholder: 'tcp, or a URL on its host' }),
    ],
    run: (form, author) => ask(ofService(form.service.trim(), 'static-endpoints'), {
      method: 'POST',
      body: {
        ...hostAndPort(form.address), ...(form.id.trim() && { id: form.id.trim() }), weight: Number(form.weight),
        metadata: pairs(form.metadata), check: form.check.trim() || null, ...author,
      },
    }),
  }),
  remove: ({ service, id }) => ({
    question: `Remove ${id} from ${service}?`,
    effect: 'It gets no new call, and its check ends.',
    verb: 'Remove',
    run: (form, author) => ask(ofService(service, 'static-endpoints'), { ...WAIT, method: 'DELETE', query: { ...WAIT.query, id, ...author } }),
  }),
  forget: ({ service, name }) => ({
    question: `Forget ${name}?`,
    effect: `Withdrawals from ${service} stop counting it. Do this only if you know that it has ended, or they may be confirmed while it still calls.`,
    verb: 'Forget',
    run: (form, author) => ask(ofService(service, 'callers'), { method: 'DELETE', query: { name, ...author } }),
  }),
};

/** The action that the dialog is open for. */
let current = null;

function tell(className, text) {
  byId('progress').className = className;
  show('progress', text);
}

function setPhase(phase) {
  current.phase = phase;
  byId('inputs').disabled = phase !== 'asking';
  byId('confirm').hidden = phase !== 'asking';
  show('close', phase === 'asking' ? 'Cancel' : 'Close');
  if (phase !== 'asking') byId('close').focus();
}

export function begin(name, subject) {
  current = { ...ACTIONS[name](subject), service: subject.service, namespace: place().namespace };
  byId('action').reset();
  byId('action').elements.by.value = stored('localStorage', 'name') ?? '';
  byId('fields').replaceChildren(...current.fields ?? []);
  byId('operator-token').hidden = byId('force').hidden = true;
  show('question', current.question);
  show('effect', current.effect, current.namespace && ` This is in ${current.namespace}.`);
  show('confirm', current.verb);
  tell('', '');
  setPhase('asking');
  byId('dialog').showModal();
}

/** Resolves when the hub has answered. */
export async function confirm() {
  const action = current;
  const form = Object.fromEntries(new FormData(byId('action')));
  stored('localStorage', 'name', form.by);
  try {
    if (!byId('operator-token').hidden) useToken(form.token);
    setPhase('running');
    tell('', 'Working…');
    const answer = await action.run(form, { by: form.by, reason: form.reason });
    if (current === action) finish(answer);
  } catch (failure) {
    if (current === action) fail(failure);
  }
}

function finish(answer) {
  setPhase('done');
  if (!answer?.outcome || (answer.outcome === 'confirmed' && answer.endpoints.length === 0)) {
    tell(current.ifNone ? 'warn' : 'good', current.ifNone ?? 'Done.');
  } else if (answer.outcome === 'confirmed') {
    tell('good', `Confirmed: every caller has let go of ${plural(answer.endpoints.length, 'endpoint')}.`);
  } else {
    tell(tone(answer.outcome), `The change stands. ${answer.outcome === 'timed_out' ? 'Timed out' : 'Unconfirmed'}: ${answer.reason}`);
  }
}

function fail(failure) {
  setPhase('asking');
  const unanswered = failure instanceof TypeError || failure instanceof DOMException;
  if (unanswered) tell('bad', 'The hub did not answer, so the change may or may not have been made.');
  else if (failure.status === 401 && !hasToken()) tell('warn', "This needs an operator's token.");
  else tell('bad', failure.message);
  if (failure.reason === 'empties') byId('force').hidden = false;
  if (failure.status === 401) byId('operator-token').hidden = false;
  (failure.status === 401 ? byId('action').elements.token : byId('close')).focus();
}

export function showProgress({ withdrawals }) {
  const own = withdrawals.filter(leaving => !current?.service || leaving.service === current.service);
  if (current?.phase === 'running' && own.length > 0) {
    tell('warn', `Unlisted. Waiting for ${[...new Set(own.flatMap(leaving => leaving.waiting_for))].join(', ')} to let go…`);
  }
}

/** A question about one namespace must not be answered in another. */
export function cancelIfMoved() {
  if (current && current.namespace !== place().namespace) byId('dialog').close();
}

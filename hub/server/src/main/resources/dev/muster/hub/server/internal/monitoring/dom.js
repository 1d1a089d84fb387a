// Makes and updates elements. Whatever the hub sends is put in the page as text, never as markup.

const SVG_TAGS = new Set(['svg', 'rect', 'line', 'title']);
const SHOWN_CHARACTERS = 60;
const characters = new Intl.Segmenter();

export const byId = id => document.getElementById(id);
export const count = number => number.toLocaleString('en');
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const percent = number => `${Number(number.toFixed(number < 1 ? 2 : 1))}%`;

/** The attributes may be just a class. An attribute or a child that is null, undefined or false is left out. */
export function element(tag, attributes, ...children) {
  const made = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  const given = value => value !== null && value !== undefined && value !== false;
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (given(value)) made.setAttribute(name, value);
  }
  made.append(...children.filter(child => given(child) && child !== ''));
  return made;
}

/** Gives an element these children. It touches only what differs, so that focus, selected text and scrolling last. */
export function show(id, ...children) {
  patchChildren(byId(id), element('div', {}, ...children));
}

function keyed(parent) {
  const seen = new Map();
  return [...parent.childNodes].map(node => {
    const name = `${node.nodeName} ${node.dataset?.key ?? ''}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${seen.get(name)} ${name}`, node];
  });
}

function patchChildren(shown, wanted) {
  const present = new Map(keyed(shown));
  const next = new Map(keyed(wanted));
  present.forEach((node, key) => next.has(key) || node.remove());
  let place = shown.firstChild;
  for (const [key, node] of next) {
    const kept = present.get(key);
    if (kept) patch(kept, node);
    if (kept && kept === place) place = place.nextSibling;
    else shown.insertBefore(kept ?? node, place);
  }
}

function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (shown.nodeType === Node.TEXT_NODE) {
    shown.data = wanted.data;
    return;
  }
  // The reader opens and closes a long value, not the hub.
  shown.getAttributeNames().filter(name => name !== 'open' && !wanted.hasAttribute(name)).forEach(name => shown.removeAttribute(name));
  [...wanted.attributes].forEach(({ name, value }) => shown.getAttribute(name) === value || shown.setAttribute(name, value));
  patchChildren(shown, wanted);
}

/** A long text is cut between characters, and opens by touch or keyboard. */
export function abridged(className, text) {
  const start = text.length > SHOWN_CHARACTERS ? [...characters.segment(text)].slice(0, SHOWN_CHARACTERS).map(each => each.segment).join('') : text;
  if (start === text) return element('span', className, text);
  return element('details', className, element('summary', {}, element('span', 'start', `${start}…`), element('span', 'less', 'Show less')), text);
}

export function duration(millis) {
  const units = [['d', 86400000], ['h', 3600000], ['min', 60000]];
  const [unit, size] = units.find(([, each]) => millis >= 2 * each) ?? ['s', 1000];
  return `${Math.floor(millis / size)} ${unit}`;
}

/** With its date, unless that is today. */
export function time(millis) {
  const date = new Date(millis);
  const day = date.toDateString() === new Date().toDateString() ? '' : `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })} `;
  return element('time', { datetime: date.toISOString() }, day + date.toLocaleTimeString(undefined, { hourCycle: 'h23' }));
}

/** A browser may forbid storage, and the page then forgets. */
export function stored(area, key, value) {
  try {
    return value === undefined ? window[area].getItem(key) : window[area].setItem(key, value);
  } catch {
    return null;
  }
}

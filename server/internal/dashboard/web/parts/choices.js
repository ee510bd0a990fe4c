// The controls whose values are kept in the address.

import { h } from '../lib/dom.js';
import { choice, choose } from '../lib/live.js';

// chosen returns the value of the [value, text] option that the address names, or else of the first.
export const chosen = (name, options) => (options.find(([value]) => value === choice(name)) ?? options[0])[0];

export const chooser = (label, name, options, pick = choose) =>
  h('div.toggle', { role: 'group', 'aria-label': label }, options.map(([value, text]) =>
    h('button', { 'aria-pressed': String(value === chosen(name, options)), onclick: () => pick({ [name]: value }) }, text)));

export const searchBox = (label, pick = choose) => h('input.search', {
  type: 'search', placeholder: label, 'aria-label': label, maxlength: 200, value: choice('search'), oninput: (event) => pick({ search: event.target.value }),
});

// A slash goes to the search box, as on many sites.
addEventListener('keydown', (event) => {
  const box = document.querySelector('input.search');
  if (event.key !== '/' || !box || event.target === box) return;
  event.preventDefault();
  box.focus();
});

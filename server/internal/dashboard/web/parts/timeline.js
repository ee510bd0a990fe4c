// An app's containers over time, one thin row each.

import { h } from '../lib/dom.js';
import { clock, containerName, plural, words } from '../lib/format.js';
import { at, swatch } from './widgets.js';

const HEIGHT = 260;

export function timeline(containers, since, selected, select) {
  const end = (container) => (container.finished_at ? Date.parse(container.finished_at) : Date.now());
  const from = Date.parse(since);
  const to = Math.max(from + 1, ...containers.map(end));
  const share = (ms) => at(ms / (to - from));
  const row = Math.min(Math.max(Math.floor(HEIGHT / containers.length), 1), 16);
  return [
    h('div.legend', [...new Set(containers.map((container) => container.state))].sort().map((state) => swatch(`is-${state}`, words(state)))),
    h('div.timeline', { role: 'img', 'aria-label': `When ${plural(containers.length, 'container')} ran. The table lists them.`, class: row > 3 && 'spaced', style: { '--row': `${row}px` } },
      containers.map((container) => {
        const start = Date.parse(container.assigned_at);
        return h('div', {
          key: container.id, class: container.id === selected && 'selected', onclick: () => select(container.id),
          title: `${containerName(container)} on ${container.node_id}: ${container.state}`,
        }, h('i', { class: `is-${container.state}`, style: { left: share(start - from), width: share(end(container) - start) } }));
      })),
    h('div.x-axis', { 'aria-hidden': 'true' }, [from, (from + to) / 2, to].map((time) => h('span', clock(time)))),
  ];
}

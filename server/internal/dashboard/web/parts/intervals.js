// Each running node's load against its heartbeat interval.

import { h } from '../lib/dom.js';
import { brief, clamp, percent, plural, ratio } from '../lib/format.js';
import { frame, SIZE } from './chart.js';
import { card } from './widgets.js';

// Dots that would fall within this distance of each other are drawn once.
const GRAIN = 5;

// intervalShare places an interval between the shortest that the settings allow, 0, and the longest, 1.
export const intervalShare = (ms, map) => ratio(ms - map.min_interval_ms, map.max_interval_ms - map.min_interval_ms);

export function intervalCard(map, size) {
  const nodes = map.racks.flatMap((rack) => rack.nodes).filter((node) => node.state === 'running' && node.load !== undefined);
  const [shortest, longest] = [map.min_interval_ms, map.max_interval_ms];
  const snap = (fraction) => Math.round((clamp(fraction) * SIZE) / GRAIN) * GRAIN;
  const dots = new Set(nodes.map((node) => `M${snap(node.load)},${SIZE - snap(intervalShare(node.next_heartbeat_ms, map))}h0`));
  const head = { title: 'Load against heartbeat interval', note: `Each node by its ${map.metric} load. Idle ones report sooner.`, size };
  if (!nodes.length) return card(head, h('p.note.waiting', `No running node has reported its ${map.metric} load.`));
  return card(head, frame({
    xLabels: [0, 0.25, 0.5, 0.75, 1].map(percent),
    yLabels: [longest, (shortest + longest) / 2, shortest].map((ms) => `${brief(ms / 1000)}s`),
    props: { 'aria-label': `The load and heartbeat interval of ${plural(nodes.length, 'node')}` },
  }, h('path.dots.blue', { d: [...dots].join('') })));
}

// All nodes: the heat map, their intervals, and those that most need a look.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { milliseconds, percent, plural } from '../lib/format.js';
import { choice } from '../lib/live.js';
import { chooser, chosen, searchBox } from '../parts/choices.js';
import { addNode } from '../parts/first-steps.js';
import { HeatMap } from '../parts/heatmap.js';
import { intervalCard } from '../parts/intervals.js';
import { badge, card, empty, heading, nodeLink, table } from '../parts/widgets.js';

const MEASURES = [['load', 'Load'], ['allocated', 'Allocated'], ['interval', 'Interval']];
const LISTED = 10;

const byName = new Intl.Collator('en', { numeric: true }).compare;

export function nodes() {
  const heatMap = new HeatMap();
  return {
    title: 'Nodes',
    load: () => get('/dashboard/nodes'),
    view(map) {
      if (!map.racks.length) return [heading('Nodes'), addNode()];
      const racks = matching(map.racks, choice('search').trim().toLowerCase());
      const found = racks.flatMap((rack) => rack.nodes);
      return [
        heading('Nodes', searchBox('Find a node, rack or state')),
        found.length ? h('div.grid.halves',
          card({ title: 'By rack', note: `${plural(found.length, 'node')} in ${plural(racks.length, 'rack')}.`, aside: chooser('Colour by', 'by', MEASURES), size: 'full' },
            heatMap.view(map, racks, chosen('by', MEASURES))),
          intervalCard({ ...map, racks }, 'tall'),
          shortlist(found),
        ) : empty('No node matches', 'The search looks in ids, racks and states.'),
      ];
    },
  };
}

const matching = (racks, text) => racks
  .map((rack) => (rack.name.toLowerCase().includes(text) ? rack : { ...rack, nodes: rack.nodes.filter((node) => node.id.toLowerCase().includes(text) || node.state === text) }))
  .filter((rack) => rack.nodes.length)
  .sort((a, b) => byName(a.name, b.name));

function shortlist(found) {
  const urgency = (node) => (node.state === 'running' ? (node.load ?? 0) : 2);
  const listed = found.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, LISTED);
  return card({ title: 'Worth a look', note: 'Nodes that take no work, then the busiest.' }, table(listed, (node) => node.id, {
    'Node': (node) => nodeLink(node.id),
    'State': (node) => badge(node.state),
    'Load.number': (node) => (node.load === undefined ? '–' : percent(node.load)),
    'Allocated.number.optional': (node) => percent(node.allocated),
    'Interval.number': (node) => milliseconds(node.next_heartbeat_ms),
  }));
}

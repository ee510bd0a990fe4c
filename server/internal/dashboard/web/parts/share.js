// How much of each resource is taken: of a queue's guarantee and maximum, or of a node or the cluster.

import { h } from '../lib/dom.js';
import { amount, percent, ratio, resourceName, resourceNames } from '../lib/format.js';
import { at, bar, swatch, tile } from './widgets.js';

export const allocationTiles = ({ resources, allocated, reserved }) => resourceNames(resources).map((name) => {
  const share = (amounts) => ratio(amounts[name], resources[name]);
  return tile(`${resourceName(name)} allocated`, percent(share(allocated)), `of ${amount(name, resources[name])}`, bar(['blue', share(allocated)], ['amber', share(reserved)]));
});

export const shareLegend = () => h('div.legend',
  swatch('blue', 'Allocated'), swatch('violet', 'Borrowed'), swatch('amber', 'Reserved'), swatch('tick', 'Guarantee'), swatch('track', 'Maximum'));

// shareBar draws one resource of share, on a scale that ends at total.
export function shareBar(share, name, total) {
  const [guaranteed, maximum, allocated, reserved] = [share.guaranteed, share.maximum, share.allocated, share.reserved].map((amounts) => amounts[name] ?? 0);
  const width = (value) => ({ style: { width: at(ratio(value, total)) } });
  const label = `${amount(name, allocated)} allocated, ${amount(name, reserved)} reserved, ${amount(name, guaranteed)} guaranteed, at most ${amount(name, maximum)}`;
  return h('div.share', { role: 'img', 'aria-label': label, title: label },
    h('i.track', width(maximum)),
    h('div.fill', h('i.blue', width(Math.min(allocated, guaranteed))), h('i.violet', width(allocated - guaranteed)), h('i.amber', width(reserved))),
    h('i.tick', { style: { left: at(ratio(guaranteed, total)) } }));
}

export const shareIn = (queue, partition) => queue.partitions.find((share) => share.partition === partition);

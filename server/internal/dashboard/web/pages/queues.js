// The tree of queues, and the users in each.

import { getAll, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { amount, count, plural, ratio, resourceName, resourceNames } from '../lib/format.js';
import { chooser, chosen } from '../parts/choices.js';
import { shareBar, shareIn, shareLegend } from '../parts/share.js';
import { badge, bar, heading, link, table } from '../parts/widgets.js';

const SHOWN_USERS = 8;
// UNNAMED stands for the default partition in the address, where an empty value is no choice.
const UNNAMED = '-';

export const queues = () => ({ title: 'Queues', load: () => getAll('/queues'), view });

function view(tree) {
  // The first is shown unless another is chosen, so those with no node come last.
  const hasNodes = (share) => Object.values(share.maximum).some(Boolean);
  const partitions = tree[0].partitions.toSorted((a, b) => hasNodes(b) - hasNodes(a)).map(({ partition }) => [partition || UNNAMED, partition || 'Default partition']);
  const partition = chosen('partition', partitions);
  const shareOf = (queue) => shareIn(queue, partition === UNNAMED ? '' : partition);
  const total = shareOf(tree[0]).maximum;
  const names = resourceNames(total).map((name) => [name, resourceName(name)]);
  const name = chosen('resource', names);
  const figure = (amounts) => amounts && (amounts[name] ? amount(name, amounts[name]) : h('span.note', '–'));
  const rows = tree.flatMap((queue) => [queueRow(queue, shareOf(queue), name, total[name]), ...userRows(queue, name, total[name])]);
  return [
    heading('Queues', partitions.length > 1 && chooser('Partition', 'partition', partitions), chooser('Resource', 'resource', names)),
    h('section.card.queues', shareLegend(), table(rows, (row) => row.key, {
      'Queue': (row) => h('div.branch', { style: { '--depth': row.depth } }, row.label),
      'Share.wide': (row) => row.bar,
      'Allocated.number': (row) => figure(row.amounts.allocated),
      'Reserved.number.optional': (row) => figure(row.amounts.reserved),
      'Guarantee.number.optional': (row) => figure(row.amounts.guaranteed),
      'Maximum.number.optional': (row) => figure(row.amounts.maximum),
      'Pending.number.optional': (row) => figure(row.amounts.pending),
      'Apps.number.optional': ({ apps }) => apps && [count(apps.apps_running), apps.apps_pending > 0 && h('span.note', ` + ${count(apps.apps_pending)} pending`)],
    }), partitions.length > 1 && h('p.note', 'The counts of apps, and the users’ amounts, are of all partitions.')),
  ];
}

function queueRow(queue, share, name, total) {
  const steps = queue.path.split('.');
  return {
    key: queue.path, depth: steps.length - 1, amounts: share, apps: queue, bar: shareBar(share, name, total),
    label: [h('b', link(withQuery('/apps', { queue: queue.path }), steps.at(-1), { title: queue.path })), queue.state === 'stopped' && badge('stopped')],
  };
}

// userRows shows those who use the most, by name.
function userRows(queue, name, total) {
  const depth = queue.path.split('.').length;
  const largest = new Set(queue.users.toSorted((a, b) => (b.allocated[name] ?? 0) - (a.allocated[name] ?? 0)).slice(0, SHOWN_USERS));
  const rows = queue.users.filter((user) => largest.has(user)).map((user) => ({
    key: `${queue.path} user ${user.name}`, depth, amounts: user, apps: user, bar: bar(['grey', ratio(user.allocated[name], total)]),
    label: link(withQuery('/apps', { queue: queue.path, user: user.name }), h('bdi', user.name), { class: 'user' }),
  }));
  const more = queue.users.length - rows.length;
  return more ? [...rows, { key: `${queue.path} more`, depth, amounts: {}, label: h('span.note', `and ${plural(more, 'more user')}`) }] : rows;
}

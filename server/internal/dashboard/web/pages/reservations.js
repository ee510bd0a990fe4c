// The room that is held for containers that do not fit yet.

import { get } from '../lib/api.js';
import { elapsed, resources } from '../lib/format.js';
import { Pager } from '../parts/pager.js';
import { appLink, card, empty, heading, nodeLink, table } from '../parts/widgets.js';

const PURPOSE = 'A container that does not fit yet reserves a node, so that smaller ones cannot keep taking the room that it waits for. '
  + 'A gang’s reservation is of no single node, and shows on its app’s page.';

export function reservations() {
  const pager = new Pager();
  return {
    title: 'Reservations',
    load: () => Promise.all([get('/reservations', { after: pager.after }), get('/config')]),
    view: ([page, settings]) => [
      heading('Reservations'),
      page.items.length ? card({ title: 'Room that is held', note: PURPOSE }, table(page.items, (held) => held.node_id, {
        'Node': (held) => nodeLink(held.node_id),
        'App': (held) => appLink(held.app_id),
        'Request.optional': (held) => held.request_id,
        'Size.optional': (held) => resources(held.resources),
        'Waiting.number': (held) => elapsed(held.created_at),
      })) : empty('No room is reserved', PURPOSE, !settings.reservations.enabled && 'Reservations are switched off, except in queues that switch them on.'),
      pager.view(page, 'Previous', 'Next'),
    ],
  };
}

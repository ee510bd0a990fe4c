// The list of apps, newest first.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, elapsed, moment, ratio, resources, sum } from '../lib/format.js';
import { choice, choose } from '../lib/live.js';
import { chooser, chosen, searchBox } from '../parts/choices.js';
import { addApp } from '../parts/first-steps.js';
import { Pager } from '../parts/pager.js';
import { appLink, badge, bar, empty, heading, table } from '../parts/widgets.js';

const STATES = [['', 'All'], ['pending', 'Pending'], ['running', 'Running'], ['succeeded', 'Succeeded'], ['failed', 'Failed'], ['killed', 'Killed']];
const PAGE = 50;

export function apps() {
  const pager = new Pager();
  const narrow = (changes) => {
    pager.rewind();
    choose(changes);
  };
  return {
    title: 'Apps',
    async load() {
      const filter = { search: choice('search').trim(), state: chosen('state', STATES), queue: choice('queue'), user: choice('user') };
      const page = await get('/apps', { ...filter, order: 'newest', limit: PAGE, after: pager.after });
      return { page, narrowed: pager.turned || Object.values(filter).some(Boolean) };
    },
    view: ({ page, narrowed }) => [
      heading('Apps', searchBox('Search by name or id', narrow)),
      h('div.filters',
        chooser('State', 'state', STATES, narrow),
        ['queue', 'user'].filter(choice).map((name) =>
          h('button.chip', { key: name, onclick: () => narrow({ [name]: '' }), title: 'Remove this filter' }, `${name}: `, h('bdi', choice(name)), ' ×'))),
      page.items.length ? h('section.card', list(page.items)) : narrowed ? empty('No app matches', 'Try a shorter search, or another state.') : addApp(),
      pager.view(page, 'Newer', 'Older'),
    ],
  };
}

const list = (items) => table(items, (app) => app.id, {
  'App': (app) => h('div.two-lines', appLink(app.id, app.name), h('span.note', app.id)),
  'State': (app) => badge(app.state),
  'User.optional': (app) => h('bdi.clipped', app.user),
  'Queue.optional': (app) => app.queue,
  'Containers': (app) => progress(app.containers),
  'Allocated.optional': (app) => resources(app.allocated),
  'Time.number.optional': (app) => h('span', { title: `Submitted ${moment(app.submitted_at)}` }, elapsed(app.submitted_at, app.finished_at)),
});

function progress({ succeeded, failed, active, pending }) {
  const others = Object.entries({ failed, active, pending }).map(([state, n]) => n > 0 && `, ${count(n)} ${state}`);
  const total = sum([succeeded, failed, active, pending]);
  return h('div.progress',
    bar(['is-succeeded', ratio(succeeded, total)], ['is-failed', ratio(failed, total)], ['is-running', ratio(active, total)]),
    h('span.note', `${count(succeeded)} done`, h('span.optional', others)));
}

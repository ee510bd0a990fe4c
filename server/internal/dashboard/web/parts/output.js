// The end of one container's output.

import { call, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';

const TAIL_BYTES = 64 * 1024;

// plain leaves out a terminal's colour codes, and what a carriage return goes back over, as in a progress bar.
const plain = (text) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, '').split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');

export class Output {
  #last = null;

  // read asks the server only when the stream has grown.
  async read(container, stream) {
    const size = container[`${stream}_bytes`] ?? 0;
    const source = `${container.id} ${stream}`;
    if (this.#last?.source === source && this.#last.size === size) return this.#last;
    const tail = { source, size, text: '', skipped: 0 };
    if (size) {
      const response = await call(withQuery(path`/containers/${container.id}/logs`, { stream, offset: Math.max(size - TAIL_BYTES, 0) }));
      Object.assign(tail, { text: plain(await response.text()), skipped: Number(response.headers.get('Bobbin-Offset')) });
    }
    this.#last = tail;
    return tail;
  }
}

// The box is laid out from the bottom, so it follows new output until the user scrolls up.
export const outputView = (tail, appID) => [
  h('div.output', { key: tail.source, tabindex: 0, role: 'region', 'aria-label': 'Output' }, tail.text ? h('pre', tail.text) : h('p.note', 'Nothing was written here.')),
  tail.skipped > 0 && h('p.note', `The first ${count(tail.skipped)} bytes are left out. `, h('code', `bobbin logs ${appID}`), ' prints all that the server holds.'),
];

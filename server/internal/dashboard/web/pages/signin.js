// Takes the place of any page while the server wants a token.

import { token } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { signIn } from '../lib/session.js';
import { command, field } from '../parts/widgets.js';

function onsubmit(event) {
  event.preventDefault();
  signIn(new FormData(event.target).get('token').trim());
}

export const signInForm = (refusal) => h('form.card.sign-in', { onsubmit },
  h('h1', 'Sign in'),
  h('p', 'This server needs a token. It is kept in this tab until you close it or sign out.'),
  field('Token', { name: 'token', type: 'password', required: true, autofocus: true, pattern: '\\s*[!-~]+\\s*', title: 'A token has no spaces or accents' }),
  h('p.error', { role: 'alert' }, token() && `That token was refused: ${refusal.message}.`),
  h('button.primary', { type: 'submit' }, 'Sign in'),
  h('p.note', 'The first admin token is in the server’s file ', h('code', 'bobbin.db.admin-token'), ', by default. An admin makes others:'),
  command('bobbin token create NAME --role viewer'));

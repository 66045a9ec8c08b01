// Tells the agent's side that somebody is typing, as a phone does.

import {play, state} from './state.js';

const renewalMs = 10_000, pauseMs = 3000;
let typist = null; // the chat and phone of the indicator that shows
let renewed = 0;
let pause;

export function showTyping() {
  if (!typist || Date.now() - renewed > renewalMs) {
    [typist, renewed] = [{chat: state.chat.id, from: state.writer}, Date.now()];
    play({kind: 'typing', ...typist});
  }
  clearTimeout(pause);
  pause = setTimeout(stopTyping, pauseMs);
}

export function stopTyping() {
  if (typist) play({kind: 'stop-typing', ...typist});
  typist = null;
}

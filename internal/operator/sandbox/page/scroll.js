// Keeps the chat at its end as it grows, unless somebody is reading or clicking further up.

import {$} from './dom.js';

const scroller = $('scroller');
let following = true;
let lastTop = 0;

const atEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 2;

export function scrollToEnd() {
  following = $('newer').hidden = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

// expectRow is called before a row is added. If the row will be out of sight, a button says so.
export function expectRow() {
  following ||= atEnd();
  $('newer').hidden = following;
}

const sizes = new ResizeObserver(() => following && scrollToEnd());
sizes.observe(scroller);
sizes.observe(scroller.firstElementChild);

scroller.addEventListener('scroll', () => {
  if (scroller.scrollTop === lastTop) return;
  if (atEnd()) scrollToEnd();
  else if (scroller.scrollTop < lastTop) following = false;
  lastTop = scroller.scrollTop;
});
// A vote or a reaction adds a card, which must not move what is under the pointer.
$('rows').addEventListener('click', ({target}) => {
  if (target.closest('.option, .reactions')) following = false;
}, {capture: true});
$('newer').addEventListener('click', scrollToEnd);

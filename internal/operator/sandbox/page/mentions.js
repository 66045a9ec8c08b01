// The @ menu, which completes the name of a group's member.

import {$, el} from './dom.js';
import {isOwnPhone, nameOf, state} from './state.js';

const text = $('text');
let names = [];
let selected = 0;

// begun returns what stands between an @ and the caret.
const begun = () => /(?:^|\s)@([^@\n]*)$/.exec(text.value.slice(0, text.selectionStart))?.[1];

export function offerMentions() {
  const typed = begun()?.toLowerCase();
  const members = state.chat?.group && typed !== undefined ? state.chat.writers.toSorted((a, b) => isOwnPhone(b) - isOwnPhone(a)) : [];
  const fits = name => name.toLowerCase().startsWith(typed) && name.length > typed.length;
  show(members.filter(uuid => uuid !== state.writer).map(nameOf).filter(fits), 0);
}

function show(offered, index) {
  [names, selected] = [offered, index];
  $('suggestions').hidden = !names.length;
  $('suggestions').replaceChildren(...names.map((name, i) => el('li', {
    id: `suggestion-${i}`, role: 'option', 'aria-selected': String(i === selected),
    onmousedown: event => {
      event.preventDefault(); // keeps the focus in the box
      complete(name);
    },
  }, `@${name}`)));
  text.setAttribute('aria-activedescendant', names.length ? `suggestion-${selected}` : '');
}

function complete(name) {
  text.setRangeText(`${name} `, text.selectionStart - begun().length, text.selectionStart, 'end');
  show([], 0);
}

// steerMentions reports whether the menu took a key.
export function steerMentions(key) {
  if (!names.length) return false;
  switch (key) {
    case 'ArrowDown': show(names, (selected + 1) % names.length); break;
    case 'ArrowUp': show(names, (selected + names.length - 1) % names.length); break;
    case 'Enter': case 'Tab': complete(names[selected]); break;
    case 'Escape': show([], 0); break;
    case 'ArrowLeft': case 'ArrowRight': case 'Home': case 'End': show([], 0); return false;
    default: return false;
  }
  return true;
}

text.addEventListener('input', offerMentions);
text.addEventListener('click', offerMentions);
text.addEventListener('blur', () => show([], 0));

// Everything on the page is built here, so a string only ever becomes a text node.

export const $ = id => document.getElementById(id);

// el makes an element. Attributes that begin with "on" are listeners; those that are
// false or undefined are left out, and so are empty children.
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function icon(name) {
  const [svg, use] = ['svg', 'use'].map(tag => document.createElementNS('http://www.w3.org/2000/svg', tag));
  use.setAttribute('href', `#icon-${name}`);
  svg.append(use);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  el('button', {type: 'button', class: 'icon', 'data-key': name, 'aria-label': label, title: label, onclick}, icon(name));

// redraw replaces a node's children, and hands the focus to the new one with the same data-key.
export function redraw(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...children.flat().filter(Boolean));
  if (!focused || focused === node) return;
  node.focus({preventScroll: true}); // a row's buttons show only while it has the focus
  [...node.querySelectorAll('[data-key]')].find(each => each.dataset.key === focused.dataset.key)?.focus({preventScroll: true});
}

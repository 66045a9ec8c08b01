// Signal's styled text. Its offsets count UTF-16 code units, as JavaScript's do.

import {el} from './dom.js';
import {nameOf} from './state.js';

const tags = {BOLD: 'strong', ITALIC: 'em', STRIKETHROUGH: 's', MONOSPACE: 'code'};

// styled returns a body's nodes. Spoilers stay covered unless it is revealed.
export function styled({text = '', ranges = [], mentions = []}, revealed = false, links = []) {
  const edges = [...ranges, ...mentions, ...links].flatMap(({start, length}) => [start, start + length]);
  const cuts = [...new Set([0, ...edges, text.length])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((from, i) => {
    const covers = ({start, length}) => start <= from && from < start + length;
    const mention = mentions.find(covers);
    if (mention && mention.start < from) return '';
    let node = mention ? el('span', {class: 'mention'}, `@${nameOf(mention.uuid)}`) : text.slice(from, cuts[i + 1]);
    const styles = ranges.filter(covers).map(range => range.style);
    for (const style of styles.filter(style => tags[style])) node = el(tags[style], {}, node);
    const link = links.find(covers);
    if (link) node = el('a', {href: link.href, target: '_blank', rel: 'noreferrer'}, node);
    if (revealed || !styles.includes('SPOILER')) return node;
    return el('span', {class: 'spoiler', role: 'img', 'aria-label': 'Spoiler'}, el('span', {}, node));
  });
}

// linksIn finds web addresses, without the punctuation that follows them.
export const linksIn = text => [...text.matchAll(/\bhttps?:\/\/(?:[^\s<>"()]|\([^\s<>"()]*\))+(?<![.,;:!?'])/gi)]
  .map(({0: href, index}) => ({href, start: index, length: href.length}));

export const hasSpoiler = body => body.ranges?.some(range => range.style === 'SPOILER');

// summary stands for a bubble in one line.
export function summary(bubble) {
  if (bubble.deleted) return ['Deleted'];
  return bubble.body.text ? styled(bubble.body) : [bubble.poll?.question ?? (bubble.files?.[0].name || (bubble.files?.[0].sound ? 'Voice note' : 'Attachment'))];
}

export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

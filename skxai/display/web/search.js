// Searching the documents, and marking the hits.

// As in skxai's own words, a script without spaces has no boundaries, and an inner apostrophe is none.
const LETTER = String.raw`(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{N}\p{M}])`;
const [STARTS_WORD, ENDS_WORD, IS_PREFIX] = [`^${LETTER}`, `${LETTER}$`, `${LETTER}\\*$`].map((source) => new RegExp(source, "u"));

// Returns a pattern for each whole word or quoted phrase of a search. "act*" also finds "acting".
function patternsOf(search) {
  const terms = [...search.matchAll(/["“]([^"”]*)["”]?|\S+/g)].map((match) => (match[1] ?? match[0]).trim());
  const literal = (term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
  return terms.filter(Boolean).map((term) => {
    const before = STARTS_WORD.test(term) ? `(?<!${LETTER}['’]?)` : "";
    const after = ENDS_WORD.test(term) ? `(?!['’]?${LETTER})` : "";
    return new RegExp(before + (IS_PREFIX.test(term) ? literal(term.slice(0, -1)) : literal(term) + after), "giu");
  });
}

// Marks what the patterns match, even where a match runs through several elements.
function markHits(element, patterns) {
  const text = element.textContent, isHit = new Uint8Array(text.length + 1), nodes = [];
  for (const pattern of patterns) {
    for (const match of text.matchAll(pattern)) isHit.fill(1, match.index, match.index + match[0].length);
  }
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (patterns.length && walker.nextNode()) nodes.push(walker.currentNode);
  let offset = 0;
  for (const node of nodes) {
    const pieces = [];
    for (let start = 0, stop = 1; start < node.length; stop++) {
      if (stop < node.length && isHit[offset + stop] === isHit[offset + start]) continue;
      const piece = node.data.slice(start, stop);
      pieces.push(isHit[offset + start] ? make("mark", { class: "hit" }, piece) : piece);
      start = stop;
    }
    offset += node.length;
    node.replaceWith(...pieces);
  }
  return element;
}

// Small helpers. The user's text only ever becomes text nodes: nothing here parses HTML.

const count = (n) => n.toLocaleString("en");
const bdi = (text) => make("bdi", {}, text);
const bold = (text) => make("b", {}, bdi(text));
const isolated = (text) => `\u2068${text}\u2069`; // as bdi, where no element may stand
const oneLine = (text) => text.slice(0, 400).trim().replace(/\s+/g, " ") || "(empty)";
const signed = (value) => (value > 0 ? "+" : "") + value;
const withCommas = (items) => items.map((item, index) => [index ? ", " : "", item]);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) element.append(child);
  return element;
}
function make(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}
function draw(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
function setOptions(select, pairs) {
  select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value)));
}
// Links to "#" would leave the page in the frames of MLflow and of notebooks.
function goTo(element) {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}

// Returns a pattern for each word or quoted phrase of a search.
function patternsOf(search) {
  const terms = [...search.matchAll(/["“]([^"”]*)["”]?|\S+/g)].map((match) => (match[1] ?? match[0]).trim());
  const literal = (term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
  return terms.filter(Boolean).map((term) => new RegExp(literal(term), "giu"));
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

// One document's text, coloured by an explanation.

// Offsets count code points, and a string's indices do not.
function wordsOf(doc) {
  const letters = Array.from(doc.text);
  const edges = [0];
  for (const step of doc.steps) edges.push(edges.at(-1) + step);
  const characters = (start, stop) => letters.slice(start, stop).join("");
  return {
    span: (start, stop) => characters(edges[2 * start + 1], edges[2 * stop]),
    startOf: (word) => edges[2 * word + 1],
    stopOf: (word) => edges[2 * word + 2],
    characters,
  };
}

const textBox = (...children) =>
  make("div", { class: "text", lang: "", tabindex: 0, role: "region", "aria-label": "The text" }, children);

// `limit` is the score at the end of the scale. `onWord` gets each word's element and its index.
function heatmap(doc, view, { limit = view.limit, onWord = () => {} } = {}) {
  const words = wordsOf(doc), unknown = new Set(doc.unknown), { scores } = view, { steps, marks } = settings;
  const colour = (score) => {
    const hue = settings.hues[!view.signed ? "unsigned" : score < 0 !== view.mirrored ? "against" : "for"];
    return `rgba(${hue},${(settings.opacity * Math.abs(score)) / steps})`;
  };
  const size = (score) => Number(((Math.abs(score) * view.limit) / steps).toPrecision(2));
  const number = (score) => (!view.signed || !score ? "" : score > 0 ? "+" : "-") + size(score);
  const tooltip = (score) => (view.rivals && score ? `${size(score)} for ${view.rivals[Number(score > 0)]}` : number(score));
  const kinds = new Map(view.marks);

  const text = textBox();
  const stops = new Map(view.phrases);
  const removed = doc.counterfactual?.phrases ?? [];
  const gap = (start, stop) => {
    const isUnread = doc.unread.some(([low, high]) => low <= start && stop <= high);
    return isUnread ? make("span", { class: "unread" }, words.characters(start, stop)) : words.characters(start, stop);
  };
  let word = 0;
  for (const [name, start, end] of doc.segments) {
    const block = name ? make("div", { class: "segment" }) : text;
    if (name) text.append(make("div", { class: "name" }, bdi(name)), block);
    let parent = block, phraseStop = 0, position = start;
    for (; word < scores.length && words.startOf(word) < end; word++) {
      if (word === phraseStop) parent = block;
      parent.append(gap(position, words.startOf(word)));
      if (stops.has(word)) {
        parent = block.appendChild(make("span", { class: "phrase" }));
        phraseStop = stops.get(word);
      }
      const isRemoved = removed.some(([first, after]) => first <= word && word < after);
      const kind = isRemoved ? "removed" : (kinds.get(word) ?? (unknown.has(word) && "unknown"));
      const style = `background:${colour((scores[word] * view.limit) / (limit || 1))}`;
      const element = make("span", { ...(kind && { class: kind }), style, title: tooltip(scores[word]) }, words.span(word, word + 1));
      onWord(parent.appendChild(element), word);
      position = words.stopOf(word);
    }
    block.append(gap(position, end));
  }

  const ramp = (view.signed ? [-steps, 0, steps] : [0, steps]).map((score) => colour(view.mirrored ? -score : score));
  const ends = view.ends.map((pieces) => pieces.join(Number(limit.toPrecision(3))));
  const scale = make("span", { class: "scale", style: `background-image:linear-gradient(to right,${ramp})` });
  const keys = [
    [view.phrases.length, "phrase", "phrase"],
    [unknown.size, "unknown", marks.unknown],
    [removed.length, "removed", marks.removed],
    ...["flips", "explained"].map((kind) => [[...kinds.values()].includes(kind), kind, marks[kind]]),
    [doc.unread.length, "unread", marks.unread],
  ];
  const legend = make(
    "div",
    { class: "legend" },
    make("span", {}, view.limit ? [bdi(ends[0]), scale, bdi(ends[1])] : "No word has a score."),
    keys.filter(([occurs]) => occurs).map(([, kind, meaning]) => make("span", { class: kind }, meaning)),
  );
  const strongest = [...scores.keys()]
    .filter((word) => scores[word])
    .sort((a, b) => Math.abs(scores[b]) - Math.abs(scores[a]))
    .slice(0, 5);
  const named = (list, write) => withCommas(list.map((word) => [make("i", {}, bdi(words.span(word, word + 1))), ` ${write(scores[word])}`]));
  const byClass = [1, 0]
    .map((side) => [view.rivals?.[side], strongest.filter((word) => scores[word] > 0 === Boolean(side))])
    .filter(([, list]) => list.length)
    .map(([label, list], index) => [index ? "; " : "", named(list, size), " (for ", bdi(label), ")"]);
  return [
    text,
    legend,
    make("p", { class: "strongest" }, strongest.length ? ["Strongest: ", view.rivals ? byClass : named(strongest, number)] : []),
    view.check ? make("p", { class: "check" }, bdi(view.check)) : [],
    make("p", { class: "note" }, view.remark, " ", view.caption),
  ];
}

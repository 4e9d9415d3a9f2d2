"use strict";
// The user's text only ever becomes text nodes: nothing here parses HTML.

const shownModel = () => document.querySelector("main:not([hidden])");
const count = (n) => n.toLocaleString("en");
const bdi = (text) => make("bdi", {}, text);
const isolated = (text) => `\u2068${text}\u2069`; // as bdi, where no element may stand
const oneLine = (text) => text.slice(0, 400).trim().replace(/\s+/g, " ") || "(empty)";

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

// Offsets count code points, and a string's indices do not.
function wordsOf(doc) {
  const letters = Array.from(doc.text);
  const edges = [0];
  for (const step of doc.steps) edges.push(edges.at(-1) + step);
  const between = (from, to) => letters.slice(edges[from], edges[to]).join("");
  return {
    span: (start, stop) => between(2 * start + 1, 2 * stop),
    startOf: (word) => edges[2 * word + 1],
    stopOf: (word) => edges[2 * word + 2],
    characters: (start, stop) => letters.slice(start, stop).join(""),
  };
}

function heatmap(data, doc, view) {
  const words = wordsOf(doc), unknown = new Set(doc.unknown), { scores } = view;
  const colour = (score) => {
    const hue = data.hues[!view.signed ? "unsigned" : score < 0 ? "against" : "for"];
    return `rgba(${hue},${(data.opacity * Math.abs(score)) / data.steps})`;
  };
  const number = (score) =>
    (view.signed && score > 0 ? "+" : "") + Number(((score * view.limit) / data.steps).toPrecision(2));

  const text = make("div", { class: "text", lang: "", tabindex: 0, role: "region", "aria-label": "The heatmap" });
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
      const mark = isRemoved ? { class: "removed" } : unknown.has(word) ? { class: "unknown" } : {};
      const style = `background:${colour(scores[word])}`;
      parent.append(make("span", { ...mark, style, title: number(scores[word]) }, words.span(word, word + 1)));
      position = words.stopOf(word);
    }
    block.append(gap(position, end));
  }

  const ramp = [view.signed ? -data.steps : 0, 0, data.steps].slice(view.signed ? 0 : 1).map(colour);
  const scale = make("span", { class: "scale", style: `background-image:linear-gradient(to right,${ramp})` });
  const keys = [
    [view.phrases.length, "phrase", "phrase"],
    [unknown.size, "unknown", data.marks.unknown],
    [removed.length, "removed", data.marks.removed],
    [doc.unread.length, "unread", data.marks.unread],
  ];
  const legend = make(
    "div",
    { class: "legend" },
    make("span", {}, view.limit ? [bdi(view.ends[0]), scale, bdi(view.ends[1])] : "No word has a score."),
    keys.filter(([occurs]) => occurs).map(([, kind, meaning]) => make("span", { class: kind }, meaning)),
  );
  const strongest = [...scores.keys()]
    .filter((word) => scores[word])
    .sort((a, b) => Math.abs(scores[b]) - Math.abs(scores[a]))
    .slice(0, 5)
    .map((word, rank) => [rank ? ", " : "Strongest: ", bdi(words.span(word, word + 1)), ` ${number(scores[word])}`]);
  return [legend, text, make("p", { class: "strongest" }, strongest), make("p", {}, view.remark)];
}

function counterfactual(doc) {
  const found = doc.counterfactual, words = wordsOf(doc);
  if (!found) return "Not searched, since it would take too long. CounterfactualExplainer can search this text.";
  if (found.after === null) return "No removal within the limit was found to change the prediction.";
  const removed = found.phrases.map((span, index) => [index ? ", " : "", make("mark", {}, bdi(words.span(...span)))]);
  return ["Without ", removed, ", the prediction is ", make("b", {}, bdi(found.after)), "."];
}

// Returns a function that opens the document of a row.
function setUpBrowser(data, model, main) {
  const root = main.querySelector(".browser"), article = root.querySelector("article");
  const field = (name) => root.querySelector(`[name=${name}]`);
  const [search, truth, predicted, outcome, list, explainer, target] =
    ["search", "truth", "predicted", "outcome", "list", "explainer", "target"].map(field);
  const docs = model.documents, fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  const searchable = docs.map((doc) => fold(doc.text));

  function filter() {
    const allows = (select, values) => select.value === "" || values.map(String).includes(select.value);
    const query = fold(search.value).trim(), before = list.value;
    const matches = [...docs.entries()].filter(
      ([index, doc]) =>
        allows(truth, doc.truth) && allows(predicted, doc.predicted) && allows(outcome, [doc.wrong]) &&
        searchable[index].includes(query),
    );
    setOptions(list, matches.map(([index, doc]) => [index, `${doc.wrong ? "✗" : "✓"} ${isolated(oneLine(doc.text))}`]));
    list.value = before;
    list.selectedIndex = Math.max(list.selectedIndex, 0);
    const cited = docs.length - model.sampled;
    const sample =
      ` They are a sample of the ${count(model.total)} documents` +
      (cited ? `: ${count(model.sampled)} at random, and ${count(cited)} that are cited above.` : ".");
    root.querySelector("[role=status]").textContent =
      `${count(matches.length)} of ${count(docs.length)} match; ✗ marks a mistake.` + (docs.length < model.total ? sample : "");
    show();
  }

  function show(wanted) {
    const doc = docs[list.value];
    article.hidden = !doc;
    if (!doc) return;
    const views = doc.views[explainer.value];
    const view = views.find((other) => String(other.target) === wanted) ?? views[0];
    const role = (group) => (doc.predicted.includes(group) ? " (predicted)" : doc.truth.includes(group) ? " (true)" : "");
    setOptions(target, views.map(({ target: group }) => [group, isolated(model.groups[group]) + role(group)]));
    target.value = view.target;

    const nearest = doc.nearest[explainer.value].map(([index, cosine]) => {
      const other = docs[index];
      const button = make("button", {}, `${cosine.toFixed(2)} · `, make("b", {}, bdi(other.labels[0])), " · ", bdi(oneLine(other.text)));
      button.onclick = () => open(other.row);
      return button;
    });
    const parts = [
      make("h3", {}, bdi(view.title), " ", make("small", {}, view.caption)),
      make("p", { class: "labels" }, `Document ${doc.row}: true `, make("b", {}, bdi(doc.labels[0])), ", predicted ", make("b", {}, bdi(doc.labels[1]))),
      make("p", { class: "verdict" }, bdi(view.verdict)),
      heatmap(data, doc, view),
      make("h3", {}, "Counterfactual"),
      make("p", { class: "counterfactual" }, counterfactual(doc)),
      make("h3", {}, "Nearest documents ", make("small", {}, "cosine of the summary vectors, and true label")),
      make("div", { class: "nearest" }, nearest.length ? nearest : "None is similar."),
    ];
    root.querySelector(".document").replaceChildren(...parts.flat());
  }

  function open(row) {
    const index = String(docs.findIndex((doc) => doc.row === row));
    if (![...list.options].some((option) => option.value === index)) {
      for (const control of [search, truth, predicted, outcome]) control.value = "";
      filter();
    }
    list.value = index;
    show();
    goTo(article);
  }

  for (const [select, key] of [[truth, "truth"], [predicted, "predicted"]]) {
    const groups = [...model.groups.entries()].filter(([group]) => docs.some((doc) => doc[key].includes(group)));
    setOptions(select, [["", "any"], ...groups]);
  }
  setOptions(explainer, [...model.explainers.entries()]);
  explainer.value = model.lead;
  for (const control of [search, truth, predicted, outcome]) control.oninput = filter;
  list.onchange = () => show();
  explainer.onchange = target.onchange = () => show(target.value);
  root.hidden = false;
  filter();
  return open;
}

function setUpMap(data, model, main, rows, open) {
  const figure = main.querySelector(".map");
  const [select, svg, legend, note] = ["select", "svg", ".legend", ".note"].map((selector) => figure.querySelector(selector));
  const shapes = ["m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m0-4 4 7h-8z", "m-3-3h6v6h-6z", "m0-4 4 4-4 4-4-4z", "m0 4 4-7h-8z"];
  // A document without any label has no group, and is drawn as a faint circle.
  const marker = (group, x, y) => ({
    d: `M${x} ${y}${shapes[Math.floor((group ?? 0) / data.colours.length) % shapes.length]}`,
    fill: group === undefined ? "#8886" : data.colours[group % data.colours.length],
  });
  let chosen = null;

  function plot() {
    const map = model.maps[select.value], points = map?.points ?? [];
    const inFront = points.toSorted((a, b) => a[2].includes(chosen) - b[2].includes(chosen));
    const marks = inFront.map(([x, y, groups, row]) => {
      const group = groups.includes(chosen) ? chosen : groups[0];
      const names = groups.map((code) => model.groups[code]).join(", ") || "no label";
      const place = marker(group, 10 + (460 * x) / data.steps, 250 - (240 * y) / data.steps);
      const opacity = chosen === null ? 0.7 : chosen === group ? 1 : 0.08;
      const link = rows.has(row) ? { "data-row": row } : {};
      return draw("path", { ...place, ...link, opacity }, draw("title", {}, `Document ${row}: ${names}`));
    });
    svg.replaceChildren(draw("path", { class: "grid", d: "M.5 .5h479v259H.5z" }), ...marks);
    note.textContent = map
      ? `${count(points.length)} of the ${count(model.total)} documents by their true label, on two principal components ` +
        `that hold ${Math.round(100 * (map.shares[0] + map.shares[1]))}% of the variance. Choose a label to pick it out.`
      : "These vectors are too few, or too much alike, for a map.";
  }

  const mapped = new Set(model.maps.flatMap((map) => map?.points.flatMap((point) => point[2]) ?? []));
  for (const group of [...mapped].sort((a, b) => a - b)) {
    const key = draw("svg", { width: 14, height: 10, "aria-hidden": true }, draw("path", marker(group, 5, 5)));
    const button = legend.appendChild(make("button", { "aria-pressed": false }, key, bdi(model.groups[group])));
    button.onclick = () => {
      chosen = chosen === group ? null : group;
      for (const other of legend.children) other.ariaPressed = other === button && chosen !== null;
      plot();
    };
  }
  setOptions(select, [...model.explainers.entries()]);
  select.value = model.lead;
  select.onchange = plot;
  svg.onclick = ({ target }) => target.dataset.row && open(Number(target.dataset.row));
  plot();
}

async function start() {
  const mains = document.querySelectorAll("main");
  for (const button of document.querySelectorAll("nav button")) {
    button.onclick = () => goTo(shownModel().querySelector(`[data-name=${button.dataset.section}] h2`));
  }
  document.querySelector("[name=model]")?.addEventListener("change", ({ target }) => {
    mains.forEach((main, index) => (main.hidden = index !== target.selectedIndex));
  });

  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (letter) => letter.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  data.models.forEach((model, index) => {
    const main = mains[index], rows = new Set(model.documents.map((doc) => doc.row));
    const open = setUpBrowser(data, model, main);
    for (const button of main.querySelectorAll("button[data-row]")) {
      button.hidden = !rows.has(Number(button.dataset.row));
      button.onclick = () => open(Number(button.dataset.row));
    }
    setUpMap(data, model, main, rows, open);
  });
  document.body.dataset.ready = true;
}

start();

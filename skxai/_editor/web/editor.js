// The page follows one draft. Each change aborts the requests for the draft before it.

const byId = (id) => document.getElementById(id);
const put = (element, ...children) => element.replaceChildren(...children.flat(Infinity));
const boxes = [...document.querySelectorAll("textarea")];
const PAUSE = 40; // ms; while keys follow each other faster, only predictions are asked for
const PATIENCE = 150; // ms; a heatmap that arrives sooner replaces the old one without a flicker

let draft = { texts: [""], takenOut: [], choice: "" };
let requests = new AbortController();
let current = null; // what is drawn: `doc`, `view`, `verdict` and, once it has colours, `unit`
let kept = null;
let focusedAt = 0; // the start of the word that the Tab key reaches

async function ask(question, signal) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(draft), signal };
  const response = await fetch(question, options).catch(() => {
    throw new Error("The server does not answer. Is skxai try still running?");
  });
  const reply = await response.json();
  signal.throwIfAborted();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function say(id, sentence) {
  put(byId(id), bdi(sentence));
  byId(id).hidden = !sentence;
}

async function update(changes) {
  draft = { ...draft, ...changes };
  requests.abort();
  const { signal } = (requests = new AbortController());
  const isEmpty = !draft.texts.join("").trim();
  say("problem", "");
  put(byId("edits"));
  byId("restore").disabled = !draft.takenOut.length;
  byId("keep").disabled = true;
  byId("edit").disabled = isEmpty;
  byId("current").setAttribute("aria-busy", !isEmpty);
  for (const id of ["verdict", "heatmap"]) byId(id).classList.add("stale");
  if (isEmpty) return show(null);
  let plain = null, timer;
  try {
    plain = await ask("prediction", signal);
    showPrediction(plain);
    timer = setTimeout(() => signal.aborted || show(plain), PATIENCE);
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    show({ ...plain, ...(await ask("heatmap", signal)) });
  } catch (error) {
    if (signal.aborted) return;
    show(plain && { ...plain, hasFailed: true });
    say("problem", plain ? `There is no heatmap. ${error.message}` : error.message);
  } finally {
    clearTimeout(timer);
  }
  byId("current").setAttribute("aria-busy", false);
}

function showPrediction({ verdict, choices }) {
  say("verdict", verdict);
  byId("verdict").classList.remove("stale");
  if (!choices.some(([key]) => key === draft.choice)) draft.choice = "";
  setOptions(byId("choice"), [["", "the model's answer"], ...choices]);
  byId("choice").value = draft.choice;
  byId("choice").parentElement.hidden = choices.length < 2;
}

// Drawing

const hasColours = (version) => version?.unit !== undefined;

function show(version) {
  current = version;
  if (!version) say("verdict", "");
  byId("heatmap").classList.remove("stale");
  byId("keep").disabled = !hasColours(version);
  const sharesScale = kept && hasColours(version) && version.unit === kept.unit;
  const limit = sharesScale ? Math.max(kept.view.limit, version.view.limit) : undefined;
  const hadFocus = byId("heatmap").contains(document.activeElement);
  const scrolled = byId("heatmap").querySelector(".text")?.scrollTop ?? 0;
  put(byId("heatmap"), version ? drawCurrent(version, limit) : []);
  byId("heatmap").querySelector(".text")?.scrollTo(0, scrolled);
  if (hadFocus) byId("heatmap").querySelector("[role=button][tabindex='0']")?.focus();
  showKept(limit);
}

function drawVersion({ doc, view }, limit, onWord = () => {}) {
  const decorate = (element, word) => {
    const isOut = doc.takenOut.includes(word);
    if (isOut) fill(element, { class: "out", title: "taken out" }, []);
    onWord(element, word, isOut);
  };
  return [make("h3", {}, bdi(view.title)), ...heatmap(doc, view, { limit, onWord: decorate })];
}

function drawCurrent(version, limit) {
  const words = wordsOf(version.doc), buttons = [];
  const [title, text, ...rest] = drawVersion(version, limit, (element, word, isOut) => {
    const range = { "data-start": words.startOf(word), "data-stop": words.stopOf(word) };
    buttons.push(fill(element, { role: "button", tabindex: -1, "aria-pressed": isOut, ...range }, []));
    if (!hasColours(version)) element.removeAttribute("title");
  });
  if (buttons.length) {
    text.tabIndex = -1;
    (buttons.find((button) => Number(button.dataset.start) >= focusedAt) ?? buttons[0]).tabIndex = 0;
  }
  const hint = make("p", { class: "note" }, "Click a word to take it out or to put it back. The arrow keys and Enter do the same.");
  if (hasColours(version)) return [title, text, rest, hint];
  return [make("h3", {}, version.hasFailed ? "The text" : "The heatmap is on its way…"), text, hint];
}

function showKept(limit) {
  byId("kept").hidden = !kept;
  if (!kept) return put(byId("kept"));
  const drop = make("button", {}, "Drop this version");
  drop.onclick = () => {
    kept = null;
    show(current);
    boxes[0].focus();
  };
  const note = make("p", { class: "note" }, limit === undefined ? "" : "The two versions share one colour scale. ", drop);
  put(byId("kept"), make("p", { class: "answer" }, bold("Kept: "), bdi(kept.verdict)), drawVersion(kept, limit), note);
}

// Typing

// A word stays out if the change lies wholly before it or after it, and does not touch it.
function movedRanges(ranges, before, after) {
  const old = Array.from(before), now = Array.from(after), shortest = Math.min(old.length, now.length);
  let head = 0, tail = 0;
  while (head < shortest && old[head] === now[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const shift = now.length - old.length, isLetter = (letter) => /[\p{L}\p{N}]/u.test(letter ?? "");
  const early = ranges.filter(([, stop]) => stop < head || (stop === head && !isLetter(now[stop])));
  const late = ranges.filter(([start]) => start > old.length - tail || (start === old.length - tail && !isLetter(now[start + shift - 1])));
  return [...early, ...late.filter((range) => !early.includes(range)).map(([start, stop]) => [start + shift, stop + shift])];
}

function readBoxes() {
  const texts = boxes.map((box) => box.value);
  if (texts.length > Number(byId("boxes").dataset.fewest) && !texts.at(-1)) texts.pop();
  update({ texts, takenOut: movedRanges(draft.takenOut, draft.texts.join("\n"), texts.join("\n")) });
}

// Taking words out

function toggle(button) {
  if (current.doc.text !== draft.texts.join("\n")) return; // the words of an older text
  const start = (focusedAt = Number(button.dataset.start)), stop = Number(button.dataset.stop);
  const others = draft.takenOut.filter(([low, high]) => high <= start || stop <= low);
  update({ takenOut: others.length < draft.takenOut.length ? others : [...others, [start, stop]] });
}

byId("heatmap").onclick = ({ target }) => target.matches("[role=button]") && toggle(target);
byId("heatmap").onkeydown = (event) => {
  const buttons = [...byId("heatmap").querySelectorAll("[role=button]")], place = buttons.indexOf(event.target);
  const moves = { ArrowLeft: place - 1, ArrowUp: place - 1, ArrowRight: place + 1, ArrowDown: place + 1, Home: 0, End: buttons.length - 1 };
  const isPress = event.key === "Enter" || event.key === " ";
  if (place < 0 || event.altKey || event.metaKey || !(isPress || event.key in moves)) return;
  event.preventDefault();
  if (isPress) return toggle(event.target);
  const next = buttons[moves[event.key]] ?? event.target;
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  focusedAt = Number(next.dataset.start);
};

// Small edits

function editRow({ name, outcome, differs, texts, prediction }) {
  const use = make("button", { "aria-label": `Use the version with ${name}` }, "Use it");
  use.onclick = () => {
    texts.forEach((text, index) => (boxes[index].value = text));
    update({ texts, takenOut: [] });
    boxes[0].focus();
  };
  const cells = [outcome, ...(texts ? [texts.join("\n"), prediction, use] : ["", "", ""])];
  return make("tr", differs ? { class: "alarm" } : {}, make("th", { scope: "row" }, name), cells.map((cell) => make("td", {}, cell)));
}

byId("edit").onclick = async () => {
  const { signal } = requests;
  const heading = make("h2", {}, "Small edits");
  put(byId("edits"), heading, make("p", {}, "The model is reading the edited texts…"));
  try {
    const { prediction, rows } = await ask("edits", signal);
    const head = make("thead", {}, make("tr", {}, ["Edit", "Result", "Edited text", "Prediction"].map((name) => make("th", {}, name)), make("td", {})));
    const about = make("p", {}, "Without an edit, the prediction is ", bold(prediction), ". Of several replacements, the table shows the one that matters most.");
    put(byId("edits"), heading, about, make("div", { class: "scroll" }, make("table", { class: "ruled" }, head, make("tbody", {}, rows.map(editRow)))));
  } catch (error) {
    if (!signal.aborted) put(byId("edits"), heading, make("p", { class: "answer alarm" }, error.message));
  }
};

for (const box of boxes) box.oninput = readBoxes;
byId("choice").oninput = ({ target }) => update({ choice: target.value });
byId("restore").onclick = () => update({ takenOut: [] });
byId("keep").onclick = () => {
  kept = current;
  show(current);
};
byId("pair")?.addEventListener("click", ({ target }) => {
  target.hidden = true;
  boxes[1].parentElement.hidden = false;
  boxes[1].focus();
});
readBoxes();
document.body.dataset.ready = "";

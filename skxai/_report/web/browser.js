// The list of documents, with its search, filters and orders.

const AT_ONCE = 100; // entries; more are added as the reader moves down

function ordersOf(model) {
  const by = (key, sign) => (a, b) => sign * ((key(a) ?? 0) - (key(b) ?? 0));
  const orders = { "": ["as in the data", () => 0] };
  if (model.tolerance !== null) {
    orders.error = ["largest error first", by((doc) => Math.abs(doc.values[2]), -1)];
    orders.truth = ["highest true value first", by((doc) => doc.values[0], -1)];
    orders.predicted = ["highest prediction first", by((doc) => doc.values[1], -1)];
    return orders;
  }
  if (model.unit) {
    orders.sure = ["most confident first", by((doc) => doc.confidence, -1)];
    orders.unsure = ["least confident first", by((doc) => doc.confidence, 1)];
  }
  orders.truth = ["by true label", by((doc) => doc.truth[0], 1)];
  orders.predicted = ["by prediction", by((doc) => doc.predicted[0], 1)];
  return orders;
}

function matching(model, patterns) {
  const { truth, predicted, outcome } = state, set = model.sets[state.set];
  const rows = set && new Set(set.rows);
  const allows = (wanted, groups) => wanted === "" || groups.includes(Number(wanted));
  return model.documents.filter(
    (doc) =>
      (!rows || rows.has(doc.row)) && allows(truth, doc.truth) && allows(predicted, doc.predicted) &&
      (outcome === "" || outcome === doc.outcome || (outcome === "wrong" && doc.outcome !== "right")) &&
      patterns.every((pattern) => doc.text.search(pattern) >= 0 || doc.name.search(pattern) >= 0),
  );
}

function describeMatches(model, matches) {
  const set = model.sets[state.set], n = model.documents.length, nCut = model.documents.filter((doc) => doc.cut).length;
  const figure = model.unit && (isProbability(model) ? "the top probability" : model.isMultilabel ? "the top score" : "the lead over the next class");
  return [
    matches.length ? `${count(matches.length)} of ${count(n)} documents match.` : "No document matches.",
    set && `Only those are listed where ${isolated(set.title)}.`,
    matches.length && figure && `The confidence is ${figure}.`,
    n < model.total && `The page had room for ${count(n)} of the ${count(model.total)} documents, and took mistakes first.`,
    nCut && state.search && `Of ${count(nCut)} documents, only the start is searched.`,
  ].filter(Boolean).join(" ");
}

function entry(model, doc, patterns, id) {
  const hit = patterns.length ? doc.text.search(patterns[0]) : 0;
  const excerpt = hit > 25 ? `…${oneLine(doc.text.slice(hit - 15))}` : oneLine(doc.text);
  const verdict = doc.outcome === "right" ? ["✓ ", bdi(doc.labels[1])] : ["✗ ", bdi(doc.labels[1]), ", true ", bdi(doc.labels[0])];
  const confidence = confidenceOf(model, doc);
  return make(
    "div",
    { role: "option", id: `${id}-${doc.row}`, "data-row": doc.row, "aria-selected": false },
    make("small", {}, confidence && `${confidence} · `, verdict, " · ", bdi(doc.name)),
    markHits(make("span", { dir: "auto" }, excerpt), patterns),
  );
}

// Returns the function that shows the state.
function setUpBrowser(model, root, id) {
  const field = (name) => root.querySelector(`[name=${name}]`);
  const list = root.querySelector(".list"), article = root.querySelector("article"), orders = ordersOf(model);
  const settingsOfList = ["search", "truth", "predicted", "outcome", "order"];
  let matches = [], patterns = [], place = 0, listedFor = null;

  function extendList(length) {
    list.append(...matches.slice(list.children.length, length).map((doc) => entry(model, doc, patterns, id)));
  }

  function show() {
    const wanted = JSON.stringify([...settingsOfList, "set"].map((name) => state[name]));
    if (wanted !== listedFor) {
      listedFor = wanted;
      for (const name of settingsOfList) if (field(name).value !== state[name]) field(name).value = state[name];
      patterns = patternsOf(state.search);
      matches = matching(model, patterns).sort((orders[state.order] ?? orders[""])[1]);
      root.querySelector("[role=status]").textContent = describeMatches(model, matches);
      field("clear").hidden = Object.keys(NO_FILTERS).every((name) => state[name] === "");
      list.replaceChildren();
    }
    place = Math.max(matches.findIndex((doc) => String(doc.row) === state.row), 0);
    list.hidden = article.hidden = !matches.length;
    if (!matches.length) return;
    extendList(place + AT_ONCE);
    const option = list.children[place];
    list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
    option.setAttribute("aria-selected", true);
    list.setAttribute("aria-activedescendant", option.id);
    list.scrollTop = Math.min(Math.max(list.scrollTop, option.offsetTop + option.offsetHeight - list.clientHeight), option.offsetTop);
    showDocument(model, article, matches[place], patterns);
  }

  for (const name of ["truth", "predicted"]) {
    const present = new Set(model.documents.flatMap((doc) => doc[name]));
    setOptions(field(name), [["", "any"], ...[...model.groups.entries()].filter(([group]) => present.has(group))]);
  }
  setOptions(field("order"), Object.entries(orders).map(([key, [text]]) => [key, text]));
  for (const name of settingsOfList) field(name).oninput = () => change({ [name]: field(name).value, row: "", view: "" });
  for (const name of ["explainer", "view"]) field(name).oninput = () => change({ [name]: field(name).value });
  field("clear").onclick = () => {
    change({ ...NO_FILTERS, row: matches[place]?.row ?? "" }, { isStep: true });
    list.focus();
  };
  list.onscroll = () => list.scrollHeight - list.scrollTop < 3 * list.clientHeight && extendList(list.children.length + AT_ONCE);
  list.onclick = ({ target }) => {
    const option = target.closest("[role=option]");
    if (option) change({ row: option.dataset.row, view: "" }, { isStep: true });
  };
  list.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter") goTo(article);
    if (step === undefined) return;
    event.preventDefault();
    change({ row: matches[Math.min(Math.max(place + step, 0), matches.length - 1)].row, view: "" });
  };
  root.hidden = false;
  return show;
}

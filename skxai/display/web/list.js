// A list of documents with a search, beside an article that shows the chosen one.

const AT_ONCE = 100; // entries; more are added as the reader moves down

const matchesSearch = (doc, patterns) => doc.name === state.search.trim() || patterns.every((pattern) => doc.text.search(pattern) >= 0);

// Returns a document's text with a visible mark between its segments. `breaks` counts code points.
function withBreaks({ text, breaks }) {
  if (!breaks) return text;
  const letters = Array.from(text);
  for (const place of breaks) if (place < letters.length) letters[place] = settings.segmentMark;
  return letters.join("");
}

function entry(doc, caption, patterns, id) {
  const text = withBreaks(doc), hit = patterns.length ? text.search(patterns[0]) : 0;
  const excerpt = hit > 25 ? `…${oneLine(text.slice(hit - 15))}` : oneLine(text);
  return make(
    "div",
    { role: "option", id: `${id}-${doc.row}`, "data-row": doc.row, "aria-selected": false },
    make("small", {}, caption, " · ", bdi(doc.name)),
    markHits(make("span", { dir: "auto" }, excerpt), patterns),
  );
}

// Returns the documents of the set that a count has opened, or all.
function inOpenedSet(data) {
  const rows = data.sets[state.set] && new Set(data.sets[state.set].rows);
  return rows ? data.documents.filter((doc) => rows.has(doc.row)) : data.documents;
}

// Returns the sentences that say how many documents are listed, and why.
function describeList(data, matches) {
  const set = data.sets[state.set], nCut = data.documents.filter((doc) => doc.cut).length;
  return [
    matches.length ? `${count(matches.length)} of ${count(data.documents.length)} documents match.` : "No document matches.",
    set && `Only those are listed where ${isolated(set.title)}.`,
    !matches.length && /[\p{L}\p{N}]$/u.test(state.search) && "The search is for whole words; end one in * to find longer ones too.",
    nCut && state.search && `Of ${count(nCut)} documents, only the start is searched.`,
  ];
}

// Sets up the markup of the macro `browser`, and returns the function that shows the state.
// A page describes its documents, each of which has a `row`, a `name` and a `text`, by:
// - `fields`, the names of its controls that filter or sort the list;
// - `select()`, the documents that those controls allow, in order;
// - `describe(matches)`, the sentences above the list, or false in the place of one;
// - `caption(doc)`, the first line of an entry;
// - `show(article, doc, patterns)`, which fills the article.
function setUpList(root, id, page) {
  const field = (name) => root.querySelector(`[name=${name}]`);
  const list = root.querySelector(".list"), article = root.querySelector("article");
  const settingsOfList = ["search", ...page.fields];
  let matches = [], patterns = [], place = 0, listedFor = null;

  function extendList(length) {
    list.append(...matches.slice(list.children.length, length).map((doc) => entry(doc, page.caption(doc), patterns, id)));
  }

  function show() {
    const wanted = JSON.stringify([...settingsOfList, "set"].map((name) => state[name]));
    if (wanted !== listedFor) {
      listedFor = wanted;
      for (const name of settingsOfList) if (field(name).value !== state[name]) field(name).value = state[name];
      patterns = patternsOf(state.search);
      matches = page.select().filter((doc) => matchesSearch(doc, patterns));
      root.querySelector("[role=status]").textContent = page.describe(matches).filter(Boolean).join(" ");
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
    page.show(article, matches[place], patterns);
  }

  for (const name of settingsOfList) field(name).oninput = () => change({ [name]: field(name).value, row: "", view: "", section: "documents" });
  field("clear").onclick = () => {
    change({ ...NO_FILTERS, row: matches[place]?.row ?? "" }, { isStep: true });
    list.focus();
  };
  list.onscroll = () => list.scrollHeight - list.scrollTop < 3 * list.clientHeight && extendList(list.children.length + AT_ONCE);
  list.onclick = ({ target }) => {
    const option = target.closest("[role=option]");
    if (option) change({ row: option.dataset.row, view: "", section: "documents" }, { isStep: true });
  };
  list.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter") goTo(article);
    if (step === undefined) return;
    event.preventDefault();
    change({ row: matches[Math.min(Math.max(place + step, 0), matches.length - 1)].row, view: "", section: "documents" });
  };
  root.hidden = false;
  return show;
}

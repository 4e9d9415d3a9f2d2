// What is shown follows from one state. The address holds it, and the browser's history also keeps
// the reader's place: the scroll position, the focus and what is unfolded.

const NO_FILTERS = { search: "", truth: "", predicted: "", missed: "", extra: "", outcome: "", set: "" };
const DEFAULTS = { model: "0", section: "", row: "", explainer: "", view: "", order: "", ...NO_FILTERS };
// Within a frame the address is not the page's to change, and the history is shared.
const IS_ALONE = window.top === window;
let state = DEFAULTS;
let render = () => {};

const shown = (selector) => [...document.querySelectorAll(selector)].find((element) => !element.closest("main[hidden]"));
const folds = () => [...document.querySelectorAll("details")];
// These stand in the same order after a reload, which the controls of an open document do not.
const controls = () => [...document.querySelectorAll("button, input, select, summary, [tabindex]")].filter((one) => !one.closest(".document"));

function record(method) {
  const focus = controls().indexOf(document.activeElement.closest(".document")?.closest("article") ?? document.activeElement);
  const place = { top: scrollY, focus, open: folds().map((fold) => fold.open) };
  const set = Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]);
  try {
    history[method]({ state, place }, "", IS_ALONE ? `#${new URLSearchParams(set)}` : undefined);
  } catch {
    // A browser may refuse many changes in a row. The page then only forgets its place.
  }
}

// A step is a change that Back undoes.
function change(changes, { isStep = false } = {}) {
  if (isStep && IS_ALONE) record("replaceState");
  state = { ...state };
  for (const [key, value] of Object.entries(changes)) state[key] = String(value);
  render();
  record(isStep && IS_ALONE ? "pushState" : "replaceState");
}

const sectionHeading = (name) => shown(`[data-name="${CSS.escape(name)}"] h2`);

function restoreState() {
  const kept = history.state?.state ?? Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  state = Object.fromEntries(Object.entries(DEFAULTS).map(([key, value]) => [key, String(kept[key] ?? value)]));
  render();
  const place = history.state?.place;
  if (place) {
    folds().forEach((fold, index) => (fold.open = place.open[index] ?? fold.open));
    controls()[place.focus]?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  } else if (sectionHeading(state.section)) {
    goTo(sectionHeading(state.section)); // the link was pasted
  }
}

// Connects the sections' buttons, the counts that open documents, and the history.
function startPage(show) {
  render = show;
  document.addEventListener("click", (event) => {
    const section = event.target.closest("[data-section]")?.dataset.section, opener = event.target.closest("[data-open]");
    if (section) {
      change({ section }, { isStep: true });
      goTo(sectionHeading(section));
    } else if (opener) {
      event.preventDefault(); // within a summary, a click would also fold it
      const wanted = JSON.parse(opener.dataset.open);
      change({ ...NO_FILTERS, row: "", view: "", section: "documents", ...wanted }, { isStep: true });
      goTo("row" in wanted ? shown("article") : sectionHeading("documents"));
      if (!("row" in wanted)) shown(".list").focus({ preventScroll: true });
    }
    if (section || opener) record("replaceState");
  });
  if (IS_ALONE) {
    // The browser would restore the position before the documents are drawn.
    history.scrollRestoration = "manual";
    let timer;
    const recordSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(() => record("replaceState"), 150);
    };
    for (const name of ["scroll", "focusin", "toggle"]) document.addEventListener(name, recordSoon, true);
  }
  window.addEventListener("popstate", restoreState);
  restoreState();
  document.body.dataset.ready = true;
}

// Reads a data element that `data_element` wrote.
async function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  return { ...data, byRow: new Map(data.documents.map((doc) => [doc.row, doc])) };
}

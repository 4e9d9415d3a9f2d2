// The documents of a comparison: first why a prediction changed, and then both heatmaps.

function turn({ labels: [before, after, truth], outcome }, write) {
  const change = outcome === "same" && before === after ? ["Both predict ", write(after)] : [write(before), " became ", write(after)];
  return [change, truth ? ["; true ", write(truth)] : []];
}

function cause({ moved, byIntercept, sides }) {
  const short = (score) => signed(Number(score.toPrecision(2)));
  const sentences = [];
  if (byIntercept) sentences.push("With the old intercepts, the new model would still give the old prediction. ");
  if (moved?.length) {
    const words = moved.map(([word, before, after]) => [make("mark", {}, bdi(word)), ` (from ${short(before)} to ${short(after)})`]);
    sentences.push("The scores that moved most toward the new prediction are those of ", withCommas(words), ".");
  } else if (sides) {
    sentences.push(moved ? "No word's score moved toward the new prediction." : "The two models' scores have different meanings, so compare their patterns only.");
  }
  return sentences.length ? make("p", { class: "cause" }, sentences) : [];
}

function showChange(article, doc, patterns) {
  const parts = [make("h3", {}, bdi(doc.name)), make("p", { class: "labels" }, turn(doc, bold), "."), cause(doc)];
  if (doc.sides) {
    // Scores of one meaning share a colour scale.
    const limit = doc.moved ? { limit: Math.max(...doc.sides.map(({ view }) => view.limit)) } : {};
    const side = (one, index) => make("div", {}, make("h3", {}, `${index ? "New" : "Old"} model `, make("small", {}, bdi(one.view.title))), heatmap(one, one.view, limit));
    parts.push(make("div", { class: "sides" }, doc.sides.map(side)));
  } else {
    const reason = doc.outcome === "same" ? "Only changed predictions have heatmaps." : "This page does not explain every change, and left this one out.";
    parts.push(textBox(doc.text), make("p", { class: "note" }, `${reason} skxai.explain gives the heatmap of any text.`));
  }
  article.querySelector(".document").replaceChildren(...parts.flat(Infinity));
  for (const text of article.querySelectorAll(".text")) markHits(text, patterns);
}

unpack(document.querySelector(".data")).then((data) => {
  const allows = ({ outcome }) => state.outcome === "all" || (state.outcome ? outcome === state.outcome : outcome !== "same");
  const page = {
    fields: ["outcome"],
    select: () => inOpenedSet(data).filter(allows),
    describe: (matches) => describeList(data, matches),
    caption: (doc) => [{ worse: "✗ ", better: "✓ " }[doc.outcome] ?? "", turn(doc, bdi)],
    show: showChange,
  };
  startPage(setUpList(document.querySelector(".browser"), "change", page));
});

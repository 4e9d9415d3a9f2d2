// All that the page says of one document.

const percentage = (share) => (share > 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const keyOf = (view) => view.groups.join("-");
const isProbability = (model) => model.unit === "probability";

function confidenceOf(model, doc) {
  if (doc.values) return `error ${signed(Number(doc.values[2].toPrecision(3)))}`;
  if (doc.confidence === undefined) return "";
  return isProbability(model) ? percentage(doc.confidence) : signed(doc.confidence.toFixed(2));
}

function about(model, doc) {
  const outcome = { right: "That is right", wrong: "That is wrong" }[doc.outcome] ?? `That is ${doc.outcome}`;
  const rule = doc.values ? `: the ${confidenceOf(model, doc)} is ${doc.outcome === "right" ? "within" : "beyond"} ±${model.tolerance}` : "";
  const sentence = ["Predicted ", bold(doc.labels[1]), "; true ", bold(doc.labels[0]), `. ${outcome}${rule}.`];
  return [make("h3", {}, bdi(doc.name)), make("p", { class: "labels" }, sentence), scoreBars(model, doc)];
}

function scoreBars(model, doc) {
  if (!doc.scores) return [];
  const values = doc.scores.map(([, value]) => value);
  // Scores have no natural zero, so their bars start a little below the lowest.
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  const [low, high] = isProbability(model) ? [0, 1] : [lowest - ((highest - lowest) / 8 || 1), highest];
  const rows = doc.scores.map(([group, value]) => {
    const place = `width:${(100 * (value - low)) / (high - low)}%`;
    const style = `${place};${doc.predicted.includes(group) ? "" : "background:#888"}`;
    return make(
      "tr",
      {},
      make("th", { scope: "row" }, bdi(model.groups[group]), doc.truth.includes(group) ? make("small", {}, " (true)") : []),
      make("td", { class: "number" }, isProbability(model) ? percentage(value) : signed(value.toFixed(2))),
      make("td", {}, make("span", { class: "bar" }, make("span", { style }))),
    );
  });
  const unit = isProbability(model) ? "The model's probabilities." : `The model's own scores (${model.unit}). They are not probabilities; higher is likelier.`;
  return [make("table", { class: "scores" }, rows), make("p", { class: "note" }, unit)];
}

function counterfactual(doc, found, question) {
  const goal = doc.values ? (doc.outcome === "right" ? "makes the prediction wrong" : "makes the prediction right") : question.goal;
  let sentence = "This page does not search every document, and left this one out. CounterfactualExplainer can search it.";
  if (found?.after === null) {
    sentence = ["No removal of up to ", count(found.limit), " words was found that ", goal, "."];
  } else if (found) {
    const removed = found.phrases.map((span) => make("mark", {}, bdi(wordsOf(doc).span(...span))));
    sentence = ["Without ", withCommas(removed), ", the prediction is ", bold(found.after), `, which is ${found.outcome}.`];
  }
  return [make("h3", {}, "What it hangs on ", make("small", {}, "the counterfactual")), make("p", { class: "counterfactual" }, sentence)];
}

function wordInTraining(figures, { target }) {
  if (!figures) return [];
  const [word, nRows, inside, overall] = figures, short = (value) => Number(value.toPrecision(3));
  const labels = target
    ? `${percentage(inside)} of them have the label ${target}, beside ${percentage(overall)} of all rows`
    : `Their mean label is ${short(inside)}, beside ${short(overall)} for all rows`;
  return make("p", { class: "taught" }, "The strongest word for this answer, ", make("mark", {}, bdi(word)), `, is in ${count(nRows)} training row${nRows === 1 ? "" : "s"}. ${labels}.`);
}

function trainingRows(model, training, question) {
  if (!training) {
    const reason = model.hasTraining
      ? "This page does not trace every document, and left this one out. audit.training_examples can trace it."
      : "The training texts and their labels were not given, so the rows that taught this are not known.";
    return [make("h3", {}, "The training rows that taught it"), make("p", { class: "untraced" }, reason)];
  }
  const { score } = question, [moves, verb] = training.sign > 0 ? ["fall", "adds to "] : ["rise", "takes from "];
  const [title, ...meaning] = {
    effect: ["The training rows that taught it ", "each with about how far ", score, ` would ${moves} if the model were trained without it`],
    contribution: ["The training rows that taught it ", "each with what it ", verb, score],
    similarity: ["The nearest training rows ", "by their words, from 0 to 1; they need not have taught it"],
  }[training.by];
  const heading = [title, make("small", {}, ...meaning)];
  const items = training.rows.map(([name, label, amount, words, text]) =>
    make(
      "li",
      {},
      [bdi(name), ", labelled ", bold(label), `: ${amount}.`],
      words.length ? [" It shares ", withCommas(words.map((word) => make("mark", {}, bdi(word)))), "."] : [],
      make("span", { class: "example", dir: "auto" }, text),
    ),
  );
  return [make("h3", {}, heading), wordInTraining(training.word, question), items.length ? make("ol", { class: "training" }, items) : make("p", {}, "No row moves it that way.")];
}

function nearestDocuments(model, pairs) {
  const buttons = (pairs ?? []).filter(([row]) => model.byRow.has(row)).map(([row, cosine]) => {
    const other = model.byRow.get(row);
    return make("button", { "data-open": JSON.stringify({ row }) }, `${cosine.toFixed(2)} · `, bold(other.labels[0]), " · ", bdi(oneLine(withBreaks(other))));
  });
  if (!buttons.length) return [];
  const heading = make("h3", {}, "Documents with similar explanations ", make("small", {}, "their similarity up to 1, and true label"));
  return [heading, make("div", { class: "nearest" }, buttons)];
}

// Returns the words for a heatmap's question, whose `groups` are its target and what that is set against.
function wordsForQuestion(model, doc, groups) {
  if (!groups.length) return { asked: "Why this prediction?", score: "the prediction" };
  const [target, against] = groups.map((group) => isolated(model.groups[group])), isGiven = doc.predicted.includes(groups[0]);
  if (against) {
    return { target, asked: `Why ${target} rather than ${against}?`, score: `the margin of ${target} over ${against}`, goal: `makes the prediction ${against}` };
  }
  const goal = !model.isMultilabel ? "changes the prediction" : isGiven ? `removes ${target}` : `adds ${target}`;
  return { target, asked: isGiven ? `Why ${target}?` : `Why not ${target}?`, score: `the score of ${target}`, goal };
}

// Returns the counterfactual and the training rows, which exist for a document's main questions.
function causesOf(model, doc, view) {
  const causes = doc.causes?.[keyOf(view)], question = wordsForQuestion(model, doc, view.groups);
  const main = doc.views[model.main][0];
  if (causes || !main || keyOf(view) === keyOf(main)) {
    return [counterfactual(doc, causes?.counterfactual, question), trainingRows(model, causes?.training, question)];
  }
  const back = make("button", {}, wordsForQuestion(model, doc, main.groups).asked);
  back.onclick = () => {
    change({ explainer: model.main, view: keyOf(main) });
    shown("[name=view]").focus();
  };
  return make("p", { class: "elsewhere" }, "A counterfactual and training rows were sought only for the main question: ", back);
}

// Fills the article, with the chosen explainer and question if the document has them.
function showDocument(model, article, doc, patterns) {
  const part = (selector) => article.querySelector(selector);
  const put = (selector, children) => part(selector).replaceChildren(...children.flat(Infinity));
  put(".about", about(model, doc));
  part(".choice").hidden = !doc.views;
  if (!doc.views) {
    const missing = doc.cut ? "The page had room only for the start of this document." : "This page does not explain every document, and left this one out.";
    put(".document", [textBox(doc.text), make("p", { class: "note" }, `${missing} skxai.explain gives the heatmap of any text.`)]);
  } else {
    const offered = [...model.explainers.entries()].filter(([index]) => doc.views[index].length);
    const explainer = offered.some(([index]) => String(index) === state.explainer) ? state.explainer : model.main;
    // A filter for a wrong label asks about that label.
    const views = doc.views[explainer], filtered = model.isMultilabel && [state.missed, state.extra].find((group) => model.groups[group]);
    const ofMain = doc.views[model.main].slice(0, 1).map(keyOf);
    const view = [state.view, filtered, ...ofMain].map((key) => views.find((other) => keyOf(other) === key)).find(Boolean) ?? views[0];
    setOptions(part("[name=explainer]"), offered);
    setOptions(part("[name=view]"), views.map((other) => [keyOf(other), wordsForQuestion(model, doc, other.groups).asked]));
    part("[name=explainer]").value = explainer;
    part("[name=view]").value = keyOf(view);
    const causes = doc.causes?.[keyOf(view)], isWhyWrong = causes?.isMistake;
    const heading = make("h3", {}, isWhyWrong ? "Why was it wrong? " : "", isWhyWrong ? make("small", {}, bdi(view.title)) : bdi(view.title));
    const isLacking = filtered && !views.some((other) => keyOf(other) === filtered);
    put(".document", [
      isLacking ? make("p", { class: "note" }, "This explainer has no heatmap of ", bold(model.groups[filtered]), " for this document.") : [],
      heading,
      heatmap({ ...doc, counterfactual: causes?.counterfactual }, view),
      causesOf(model, doc, view),
      nearestDocuments(model, doc.nearest?.[explainer]),
    ]);
  }
  markHits(part(".text"), patterns);
}

// The report's filters and orders for the list of documents.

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

const without = (groups, others) => groups.filter((group) => !others.includes(group));
// For each filter of classes or labels, those that a document has in that role.
const GROUPS = {
  truth: (doc) => doc.truth,
  predicted: (doc) => doc.predicted,
  missed: (doc) => without(doc.truth, doc.predicted),
  extra: (doc) => without(doc.predicted, doc.truth),
};

function matching(model) {
  const allows = (wanted, groups) => wanted === "" || (wanted === "none" ? !groups.length : groups.includes(Number(wanted)));
  const { outcome } = state;
  return inOpenedSet(model).filter(
    (doc) =>
      Object.entries(GROUPS).every(([name, groupsOf]) => allows(state[name], groupsOf(doc))) &&
      (outcome === "" || outcome === doc.outcome || (outcome === "wrong" && doc.outcome !== "right")),
  );
}

function describeMatches(model, matches) {
  const n = model.documents.length;
  const figure = model.unit && (isProbability(model) ? "the top probability" : model.isMultilabel ? "the top score" : "the margin over the next class");
  return [
    ...describeList(model, matches),
    matches.length && figure && `The confidence is ${figure}.`,
    n < model.total && `The page had room for ${count(n)} of the ${count(model.total)} documents, and took mistakes first.`,
  ];
}

function caption(model, doc) {
  const verdict = doc.outcome === "right" ? ["✓ ", bdi(doc.labels[1])] : ["✗ ", bdi(doc.labels[1]), ", true ", bdi(doc.labels[0])];
  const confidence = confidenceOf(model, doc);
  return [confidence && `${confidence} · `, verdict];
}

// Returns the function that shows the state.
function setUpBrowser(model, root, id) {
  const field = (name) => root.querySelector(`[name=${name}]`), orders = ordersOf(model);
  for (const [name, groupsOf] of Object.entries(GROUPS)) {
    const present = new Set(model.documents.flatMap(groupsOf));
    const none = model.isMultilabel ? [["none", "no label"]] : [];
    setOptions(field(name), [["", "any"], ...none, ...[...model.groups.entries()].filter(([group]) => present.has(group))]);
  }
  setOptions(field("order"), Object.entries(orders).map(([key, [text]]) => [key, text]));
  for (const name of ["explainer", "view"]) field(name).oninput = () => change({ [name]: field(name).value });
  return setUpList(root, id, {
    fields: [...Object.keys(GROUPS), "outcome", "order"],
    select: () => matching(model).sort((orders[state.order] ?? orders[""])[1]),
    describe: (matches) => describeMatches(model, matches),
    caption: (doc) => caption(model, doc),
    show: (article, doc, patterns) => showDocument(model, article, doc, patterns),
  });
}

// The rows that the audit of data has marked, each with its reason and the rows that go with it.

function showFinding(article, doc, patterns) {
  const words = doc.words.length ? [" The words behind that are ", withCommas(doc.words.map((word) => make("mark", {}, bdi(word)))), "."] : [];
  const others = doc.others.map(([name, label, text]) => make("li", {}, bdi(name), label ? [", ", bold(label)] : [], ": ", make("q", { dir: "auto" }, text)));
  const heading = doc.kind === "label" ? "Similar rows that disagree with its label" : "It repeats these rows";
  const parts = [
    make("h3", {}, bdi(doc.name)),
    make("p", { class: "labels" }, bdi(doc.reason), words),
    markHits(textBox(doc.text), patterns),
    others.length ? [make("h3", {}, heading), make("ul", {}, others)] : [],
  ];
  article.querySelector(".document").replaceChildren(...parts.flat(Infinity));
}

unpack(document.querySelector(".data")).then((data) => {
  const page = {
    fields: ["outcome"],
    select: () => data.documents.filter(({ kind }) => [kind, ""].includes(state.outcome)),
    describe: (matches) => describeList(data, matches),
    caption: (doc) => doc.reason,
    show: showFinding,
  };
  startPage(setUpList(document.querySelector(".browser"), "finding", page));
});

// Connects the page to each model's data.

async function start() {
  const mains = [...document.querySelectorAll("main")], chooser = document.querySelector("[name=model]");
  const models = await Promise.all([...document.querySelectorAll(".data")].map(unpack));
  const showers = models.map((model, index) => {
    const main = mains[index], scatter = main.querySelector(".scatter svg");
    setUpMap(model, main.querySelector(".map"));
    if (scatter && model.documents.length) drawScatter(model, scatter);
    return setUpBrowser(model, main.querySelector(".browser"), `model${index}`);
  });

  // The same document stays open, but another model has its own classes and explainers.
  const ofModel = { truth: "", predicted: "", missed: "", extra: "", set: "", explainer: "", view: "" };
  chooser?.addEventListener("change", () => change({ ...ofModel, model: chooser.selectedIndex }, { isStep: true }));
  startPage(() => {
    const current = mains[state.model] ? Number(state.model) : 0;
    mains.forEach((main, index) => (main.hidden = index !== current));
    if (chooser) chooser.selectedIndex = current;
    showers[current]();
  });
}

start();

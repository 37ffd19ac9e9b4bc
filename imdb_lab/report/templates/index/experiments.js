// Each experiment's question, state and answers, with a box to tick for each variant.
const boxes = new Map(); // each box, and the keys of the variants that it stands for

function showTicks() {
  const ticked = new Set(state.ticked);
  for (const [box, keys] of boxes) {
    const count = keys.filter((key) => ticked.has(key)).length;
    box.checked = count > 0 && count === keys.length;
    box.indeterminate = count > 0 && count < keys.length;
  }
}

function tick(keys, isOn) {
  const others = state.ticked.filter((key) => !keys.includes(key));
  remember({ ticked: isOn ? [...others, ...keys] : others, zoom: {} });
  showTicks();
  drawChart();
}

function boxFor(id, some) {
  const keys = some.map((variant) => variant.key);
  const box = element("input", { id, type: "checkbox", onchange: () => tick(keys, box.checked) });
  boxes.set(box, keys);
  return box;
}

const note = (tag, text) => element(tag, { className: "note" }, text);

byId("experiments").append(...experiments.map((experiment) => {
  const { name, question, problem, done, total, training } = experiment;
  const data = [...new Set(experiment.variants.map((variant) => variant.data))].join(" and ");
  const report = element("a", { href: `${encodeURIComponent(name)}/${experiment.report}` }, "report");
  return element("fieldset", {},
    element("legend", {},
      element("label", {}, boxFor(`all ${name}`, experiment.variants), name),
      isFile && experiment.report ? report : ""),
    element("p", {}, question),
    note("p", problem || `${experiment.state}: ${done} of ${total} runs on ${data}`),
    ...training.map(([title, value]) =>
      element("p", { className: "note" }, element("progress", { value }), ` ${title}`)),
    ...experiment.variants.map((variant) =>
      element("label", { className: "variant" }, boxFor(variant.key, [variant]), variant.label,
        note("span", variant.test === null ? "" : `${percent(variant.test)} ${variant.answer}`))));
}));
byId("clear").onclick = () => tick(state.ticked, false);
showTicks();

// The sweeps that are running, the list of experiments to tick, and the ticked ones' answers.
let boxes; // each box, and the keys of the variants that it stands for

function failure({ runs }) {
  const failed = runs.filter((run) => run.status === "failed");
  return failed.length ? `${failed.length} of ${runs.length} runs failed (${failed[0].error.slice(0, 200)})` : "";
}

const counted = ({ done, total }) => `${done} of ${total} runs done`;

function showSweeps() {
  byId("sweeps").replaceChildren(...Object.entries(pulse.sweeps).map(([name, runs]) => {
    const experiment = experiments.find((other) => other.name === name);
    const count = experiment?.total ? `, with ${counted(experiment)}` : "";
    if (isSilent) return element("div", { className: "stopped" }, element("b", {}, name), ` has stopped${count}. The same command carries on.`);
    const bars = runs.map(({ title, share }) => element("span", { className: "note" }, element("progress", { value: share }), ` ${title}`));
    return element("div", {}, element("b", {}, name), ` is running${count}.`, element("div", {}, ...bars, "\u00a0"));
  }));
}

function answerOf({ name, question, sentences, table }) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell, column) => element(tag, { className: table.align[column] }, cell)));
  return [
    element("h2", {}, question ? `${name}: ${question}` : name),
    ...sentences.map((sentence) => element("p", {}, sentence)),
    element("div", { className: "scroll" },
      element("table", {}, row("th", table.header), ...table.rows.map((cells) => row("td", cells)))),
  ];
}

function showTicks() {
  const colours = ticked();
  for (const [box, keys] of boxes) {
    const count = keys.filter((key) => key in colours).length;
    box.checked = count > 0 && count === keys.length;
    box.indeterminate = count > 0 && count < keys.length;
  }
  byId("follow").disabled = !state.ticked;
}

function showAnswers() {
  byId("answers").replaceChildren(...distinct(tickedVariants(), "experiment").filter(({ table }) => table).flatMap(answerOf));
}

function choose(colours) {
  remember({ ticked: colours, zoom: {} });
  showTicks();
  showAnswers();
  drawChart();
}

// A variant takes the first free colour, and keeps it while it is ticked.
function tick(keys, isOn) {
  const colours = { ...ticked() };
  for (const key of keys) {
    const taken = Object.values(colours);
    if (isOn) colours[key] ??= [...taken, 0].findIndex((_, colour) => !taken.includes(colour));
    else delete colours[key];
  }
  choose(colours);
}

function boxFor(id, some) {
  const keys = some.map((variant) => variant.key);
  const box = element("input", { id, type: "checkbox", onchange: () => tick(keys, box.checked) });
  boxes.set(box, keys);
  return box;
}

function showExperiments() {
  boxes = new Map();
  byId("experiments").replaceChildren(...latestFirst().map((experiment) => {
    const { name, question, problem, variants } = experiment;
    const report = element("a", { id: `report ${name}`, href: `${encodeURIComponent(name)}/report.html` }, "report");
    const data = distinct(variants, "data").join(" and ");
    return element("fieldset", {},
      element("legend", {},
        element("label", {}, boxFor(`all ${name}`, variants), name),
        isFile && experiment.has_report ? report : ""),
      element("p", {}, question),
      note("p", problem || `${isRunning(experiment) ? "running" : experiment.state}: ${counted(experiment)} on ${data}`),
      ...variants.map((variant) => element("label", { className: "variant" }, boxFor(variant.key, [variant]),
        element("span", {}, variant.label, element("div", { className: "failure" }, failure(variant))))));
  }));
}

byId("clear").onclick = () => choose({});
byId("follow").onclick = () => choose(null);

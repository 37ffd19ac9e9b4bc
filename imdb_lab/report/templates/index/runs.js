// The table of runs, and the settings in which two of them differ.
const MOST_ROWS = 300; // laying out more would hold up the page
const whole = (number) => (number === null ? "–" : Math.round(number).toLocaleString("en"));
const COLUMNS = [ // heading, field, and how a number is shown
  ["Experiment", "experiment"], ["Variant", "label"], ["Seed", "seed", String], ["Status", "status"],
  ["Validation", "val_accuracy", percent], ["Test", "test_accuracy", percent],
  ["Seconds", "train_seconds", whole], ["Parameters", "params", whole], ["Data", "data"], ["Run", "id"],
];
const runs = variants.flatMap((variant) => {
  const settings = Object.entries(variant.settings).map(([key, value]) => `${key}=${value}`).join(" ");
  const { label, data, experiment: { name } } = variant;
  return variant.runs.map((run) => ({
    ...run, variant, label, data, experiment: name, key: `${variant.key} ${run.seed}`,
    words: `${name} ${label} ${run.status} ${data} ${run.id} seed=${run.seed} ${settings} `.toLowerCase(),
  }));
});
const collator = new Intl.Collator("en", { numeric: true });

function inOrder(a, b) {
  const [x, y] = [a[state.sort], b[state.sort]];
  if (x === null || y === null) return (x === null) - (y === null);
  return (typeof x === "number" ? x - y : collator.compare(x, y)) * (state.descending ? -1 : 1);
}

function showDifference() {
  const pair = state.pair.map((key) => runs.find((run) => run.key === key)).filter(Boolean);
  if (pair.length < 2) return byId("difference").replaceChildren(note("p", "Tick two runs to see how their settings differ."));
  const [a, b] = pair.map((run) => ({ ...run.variant.settings, seed: `${run.seed}`, data: run.data }));
  const differing = Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell ?? "not used")));
  const table = element("table", {},
    row("th", ["Setting", ...pair.map((run) => `${run.experiment}: ${run.label}`)]),
    ...differing.map((key) => row("td", [key, a[key], b[key]])));
  byId("difference").replaceChildren(
    differing.length ? table : element("p", {}, "These two have the same settings and seed."),
    element("p", {}, dataWarning(pair.map((run) => run.variant))));
}

function pick(run, isOn) {
  const others = state.pair.filter((key) => key !== run.key);
  remember({ pair: isOn ? [...others, run.key].slice(-2) : others });
  for (const box of byId("list").querySelectorAll("input")) box.checked = state.pair.includes(box.id);
  showDifference();
}

function showRuns() {
  // A word with = in it is a whole setting, so that num_heads=1 doesn't find num_heads=16.
  const wanted = state.filter.toLowerCase().split(/\s+/).map((word) => (/=./.test(word) ? `${word} ` : word));
  const found = runs.filter((run) => wanted.every((word) => run.words.includes(word)));
  if (state.sort) found.sort(inOrder);
  const cut = found.length > MOST_ROWS ? `; the first ${MOST_ROWS} are listed` : "";
  byId("count").textContent = `${whole(found.length)} of ${whole(runs.length)} runs${cut}`;
  byId("list").querySelector("tbody").replaceChildren(...found.slice(0, MOST_ROWS).map((run) => {
    const box = element("input", {
      id: run.key, type: "checkbox", checked: state.pair.includes(run.key),
      ariaLabel: `${run.experiment}: ${run.label}, seed ${run.seed}`, onchange: () => pick(run, box.checked),
    });
    return element("tr", {}, element("td", {}, box), ...COLUMNS.map(([, field, shown]) =>
      element("td", { className: shown ? "r" : "" }, shown ? shown(run[field]) : run[field])));
  }));
  for (const [, field] of COLUMNS) {
    const direction = state.descending ? "descending" : "ascending";
    byId(`sort ${field}`).parentNode.ariaSort = field === state.sort ? direction : null;
  }
}

byId("list").querySelector("tr").append(element("td", {}), ...COLUMNS.map(([heading, field, shown]) => {
  const onclick = () => {
    remember({ sort: field, descending: state.sort === field && !state.descending });
    showRuns();
  };
  return element("th", { className: shown ? "r" : "" }, element("button", { id: `sort ${field}`, onclick }, heading));
}));
byId("filter").value = state.filter;
byId("filter").oninput = () => {
  remember({ filter: byId("filter").value });
  showRuns();
};
showRuns();
showDifference();

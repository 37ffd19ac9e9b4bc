// The table of runs, and the settings in which two of them differ.
const MOST_ROWS = 300; // laying out more would hold up the page
const whole = (number) => Math.round(number).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const time = (seconds, run) => (run.pretrain_seconds ? `${whole(run.pretrain_seconds)} + ` : "") + whole(seconds - run.pretrain_seconds);
const COLUMNS = [ // heading, field, and how a number is shown
  ["Experiment", "experiment"], ["Variant", "label"], ["Seed", "seed", String], ["Status", "status"],
  ["Validation", "val_accuracy", percent], ["Test", "test_accuracy", percent],
  ["Seconds", "seconds", time], ["Parameters", "params", whole], ["Data", "data"], ["Run", "id"],
];
const RANKED_WITHIN = { val_accuracy: "validation_set", test_accuracy: "test_set" };
const allRuns = () => latestFirst().flatMap(({ variants }) => variants).flatMap((variant) => variant.runs.map((run) => ({
  ...run, variant, label: variant.label, data: variant.data, experiment: variant.experiment.name,
  key: `${variant.key} ${run.seed}`,
  seconds: run.train_seconds === null ? null : run.pretrain_seconds + (variant.counting ?? 0) + run.train_seconds,
})));
const collator = new Intl.Collator("en", { numeric: true });

// A word is a whole setting (seed=0), an experiment's name, or else a part of a row's text.
function testOf(word) {
  const [, key, value] = word.match(/^([^=]+)=(.+)$/) ?? [];
  const isIt = ([name, shown]) => `.${name}`.endsWith(`.${key}`) && (shown.toLowerCase() === value || +shown === +value);
  if (key) return (run) => isIt(["seed", `${run.seed}`]) || (key !== "seed" && Object.entries(run.variant.settings).some(isIt));
  if (experiments.some(({ name }) => name.toLowerCase() === word)) return (run) => run.experiment.toLowerCase() === word;
  return (run) => run.id.startsWith(word) || `${run.experiment} ${run.label} ${run.status} ${run.data}`.toLowerCase().includes(word);
}

function inOrder(a, b) {
  const [x, y] = [a[state.sort], b[state.sort]];
  if (x === null || y === null) return (x === null) - (y === null);
  return (typeof x === "number" ? x - y : collator.compare(x, y)) * (state.descending ? -1 : 1);
}

function showDifference() {
  const runs = allRuns(), pair = state.pair.map((key) => runs.find((run) => run.key === key)).filter(Boolean);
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

function rowOf(run) {
  const box = element("input", {
    id: run.key, type: "checkbox", checked: state.pair.includes(run.key),
    ariaLabel: `${run.experiment}: ${run.label}, seed ${run.seed}`, onchange: () => pick(run, box.checked),
  });
  return element("tr", {}, element("td", {}, box), ...COLUMNS.map(([, field, shown]) =>
    element("td", { className: shown ? "r" : "" }, run[field] === null ? "–" : shown ? shown(run[field], run) : run[field])));
}

function showRuns() {
  const runs = allRuns(), tests = state.filter.toLowerCase().split(/[\s,]+/).filter(Boolean).map(testOf);
  const found = runs.filter((run) => tests.every((test) => test(run)));
  if (state.sort) found.sort(inOrder);
  // Scores are ranked only among runs that were scored on the same texts, the most runs first.
  const groups = [...Map.groupBy(found, (run) => run.variant[RANKED_WITHIN[state.sort]]).values()];
  const most = Math.ceil(MOST_ROWS / groups.length);
  const heading = (group, index) => element("tr", {}, element("th", { colSpan: COLUMNS.length + 1 },
    `${index ? "Scored on other texts, so ranked apart" : "Scored on the same texts"}: ${distinct(group, "data").join("; ")}`));
  byId("list").querySelector("tbody").replaceChildren(...groups.sort((a, b) => b.length - a.length).flatMap((group, index) =>
    [groups.length > 1 ? heading(group, index) : "", ...group.slice(0, most).map(rowOf)]));
  const listed = groups.reduce((sum, group) => sum + Math.min(group.length, most), 0);
  byId("count").textContent = `${whole(found.length)} of ${whole(runs.length)} runs${listed < found.length ? `; ${listed} are listed` : ""}`;
  for (const [, field] of COLUMNS) {
    const direction = state.descending ? "descending" : "ascending";
    byId(`sort ${field}`).parentNode.ariaSort = field === state.sort ? direction : null;
  }
}

byId("list").querySelector("tr").append(element("td", {}), ...COLUMNS.map(([heading, field, shown]) => {
  const onclick = () => {
    remember({ sort: field, descending: state.sort === field ? !state.descending : field in RANKED_WITHIN });
    showRuns();
  };
  return element("th", { className: shown ? "r" : "" }, element("button", { id: `sort ${field}`, onclick }, heading));
}));
byId("filter").value = state.filter;
byId("filter").oninput = () => {
  remember({ filter: byId("filter").value });
  showRuns();
};

// What the page knows, and what the user has chosen. Choices live in the address, to outlast a reload.
const byId = (id) => document.getElementById(id);
let experiments, variants;

function takeContent(content) {
  variants = content.experiments.flatMap((experiment, number) =>
    experiment.variants.map((variant, index) => Object.assign(variant, {
      experiment, key: JSON.stringify([experiment.name, variant.label]),
      test_set: content.testSets[number][index] ?? content.testSets[number][0], // a trial has the default's
    })));
  experiments = content.experiments;
}

const state = {
  ticked: null, // each ticked variant's colour by its key, or null to show the latest experiment
  metric: "val_accuracy", axis: "epoch", seeds: false, zoom: {},
  filter: "", sort: null, descending: false, pair: [],
};
try {
  Object.assign(state, JSON.parse(decodeURIComponent(location.hash.slice(1))));
} catch {} // a fresh page has no choices yet

const isFile = window === window.top; // and not a notebook's frame
function remember(changes) {
  Object.assign(state, changes);
  if (isFile) history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(state))}`);
}

// A sweep that is killed can't say so. It only falls silent.
const SILENT_SECONDS = 10, now = () => Date.now() / 1000;
let isSilent = isFile && now() - pulse.written > SILENT_SECONDS;
const isRunning = (experiment) => !isSilent && Object.hasOwn(pulse.sweeps, experiment.name);
const training = (experiment) => (isRunning(experiment) ? pulse.sweeps[experiment.name] : []);
const latestFirst = () => experiments.toSorted((a, b) => isRunning(b) - isRunning(a) || b.changed - a.changed);
const trainingIn = (variant) =>
  training(variant.experiment).filter(({ id }) => variant.runs.some((run) => run.id === id));

function ticked() {
  const latest = (latestFirst()[0]?.variants ?? []).map((variant, index) => [variant, index]);
  const few = latest.filter(([variant, index]) => index < COLOURS.length || trainingIn(variant).length);
  return state.ticked ?? Object.fromEntries(few.map(([variant, index]) => [variant.key, index]));
}

function tickedVariants() {
  const keys = ticked();
  return variants.filter((variant) => variant.key in keys);
}

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (tag, text) => element(tag, { className: "note" }, text);
const distinct = (some, field) => [...new Set(some.map((one) => one[field]))];

function dataWarning(some) {
  const names = distinct(some, "data");
  const which = names.length > 1 ? names.join("; ") : `other parts or versions of ${names[0]}`;
  if (distinct(some, "test_set").length > 1) return `These were scored on different data (${which}), so their scores can't be ranked.`;
  if (distinct(some, "validation_set").length > 1) return "These were validated on different texts, so compare their test scores, which come from the same texts.";
  return "";
}

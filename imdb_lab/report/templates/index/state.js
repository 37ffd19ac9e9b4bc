// What the user has chosen. It lives in the page's address, so that it outlasts a reload.
const byId = (id) => document.getElementById(id);
const { written, colours, experiments } = JSON.parse(byId("content").textContent);
const variants = experiments.flatMap((experiment) =>
  experiment.variants.map((variant) => Object.assign(variant, {
    experiment, key: JSON.stringify([experiment.name, variant.label]),
  })));

const newest = experiments.reduce((a, b) => (b.changed > a.changed ? b : a), experiments[0]);
const state = {
  ticked: (newest?.variants ?? []).slice(0, colours.length).map((variant) => variant.key),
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

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(2)}%`);

function dataWarning(some) {
  if (new Set(some.map((variant) => variant.texts)).size < 2) return "";
  const names = [...new Set(some.map((variant) => variant.data))];
  const which = names.length > 1 ? names.join("; ") : `other parts or versions of ${names[0]}`;
  return `These were scored on different data (${which}), so their scores can't be ranked.`;
}

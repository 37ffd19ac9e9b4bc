// The ticked variants' curves.
const chart = byId("chart"), DASHES = ["solid", "dash", "dot", "dashdot"];
const chosenText = (id) => byId(id).selectedOptions[0].text;
// Plotly reads tags and %{templates} in any text that it is given.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function wrapped(text, pixels) {
  const length = Math.floor(pixels / 7.5);
  return (text.match(new RegExp(`.{1,${length}}(\\s|$)|.{${length}}`, "gu")) ?? []).map(plain);
}

// Seconds count what came before the first step too, as the reports do.
const xOf = (curves, variant, run = {}) => (state.axis === "epoch" ? curves.epoch
  : curves.seconds.map((seconds) => seconds + (run.pretrain_seconds ?? 0) + (variant.counting ?? 0)));
const hasCurve = (run) => run.curves.epoch.length > 0;

// For each point, the values of the seeds that reached it: some may have stopped early.
const pointsOf = (lists) => Array.from({ length: Math.max(...lists.map((list) => list.length)) },
  (_, index) => lists.map((list) => list[index]).filter(Number.isFinite));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function tracesOf({ variant, growing, name, colour }) {
  const runs = variant.runs.filter((run) => hasCurve(run) && !growing.some(({ id }) => id === run.id));
  const line = {
    color: COLOURS[colour % COLOURS.length],
    dash: DASHES[Math.floor(colour / COLOURS.length) % DASHES.length],
  };
  const format = state.metric.endsWith("accuracy") ? ".2%" : ".4f";
  const trace = (x, y, text, look) => ({
    x, y, text, name, line, meta: name, mode: "lines+markers", showlegend: false,
    hovertemplate: `%{meta}<br>%{text}<br><b>%{y:${format}}</b> at %{x:.2f}<extra></extra>`, ...look,
  });
  const single = (run, text, look) =>
    trace(xOf(run.curves, variant, variant.runs.find(({ id }) => id === run.id)), run.curves[state.metric], text, look);
  const traces = [
    ...(state.seeds ? runs : []).map((run) =>
      single(run, `seed ${run.seed ?? "of the search"}`, { line: { ...line, width: 1 }, marker: { size: 3 }, opacity: 0.45 })),
    ...growing.map((run) =>
      single(run, "still training", { line: { ...line, width: 1.5, dash: "dot" }, marker: { symbol: "circle-open" } })),
  ];
  if (runs.length) {
    const xs = pointsOf(runs.map((run) => xOf(run.curves, variant, run)));
    const ys = pointsOf(runs.map((run) => run.curves[state.metric]));
    traces.push(trace(xs.map(mean), ys.map(mean), ys.map(({ length }) => (length > 1 ? `mean of ${length} seeds` : "one seed"))));
  }
  traces.at(-1).showlegend = true;
  return traces;
}

function linesToDraw() {
  const colours = ticked(), latest = latestFirst()[0];
  const lines = tickedVariants().map((variant) => ({ variant, growing: trainingIn(variant), colour: colours[variant.key] }));
  // A search's newest trials are in no table yet.
  for (const run of latest?.variants.length && !state.ticked ? training(latest) : []) {
    if (lines.some(({ growing }) => growing.includes(run)) || !hasCurve(run)) continue;
    lines.push({ variant: { ...latest.variants[0], label: run.title, runs: [] }, growing: [run], colour: lines.length });
  }
  for (const line of lines) line.growing = line.growing.filter(hasCurve);
  return lines.filter(({ variant, growing }) => growing.length || variant.runs.some(hasCurve));
}

// The picture carries all that a reader must know about it, since it may be saved.
function caption(lines, warning) {
  const chosen = tickedVariants(), drawn = lines.map((line) => line.variant);
  const failures = chosen.filter((variant) => failure(variant)).map((variant) => `${variant.label}: ${failure(variant)}`);
  if (!lines.length) return failures.join(" ") || (chosen.length ? "No run of these has been validated yet." : "Tick a variant to draw it.");
  const isShifted = state.axis === "seconds" && drawn.some((v) => v.counting || v.runs.some((run) => run.pretrain_seconds));
  return [
    `Data: ${distinct(drawn, "data").join("; ")}.`, warning, "Lines are means over the finished seeds.",
    lines.some((line) => line.growing.length) && "Those with hollow points are still training.",
    isShifted && "Seconds include pretraining and other work before the first step.", ...failures,
  ].filter(Boolean).join(" ");
}

function figure(width) {
  const lines = linesToDraw(), drawn = lines.map((line) => line.variant), warning = dataWarning(drawn);
  for (const line of lines) {
    const { label, experiment, data } = line.variant;
    const name = distinct(drawn, "experiment").length > 1 ? `${experiment.name}: ${label}` : label;
    line.name = wrapped(distinct(drawn, "data").length > 1 ? `${name}, on ${data}` : name, width - 120).join("<br>");
  }
  const title = wrapped(caption(lines, warning), width - 40);
  const axis = (id, range) => ({ title: { text: chosenText(id), standoff: 8 }, range, autorange: !range });
  const below = 65 + 19 * lines.flatMap((line) => line.name.split("<br>")).length;
  const above = 25 + 18 * title.length, height = above + 340 + below;
  const layout = {
    width, height,
    title: { text: title.join("<br>"), font: { size: 13 }, x: 0.01, y: 1 - 22 / height, yanchor: "top" },
    xaxis: axis("axis", state.zoom.x),
    yaxis: { ...axis("metric", state.zoom.y), tickformat: state.metric.endsWith("accuracy") ? ".1~%" : "" },
    legend: { x: 0, y: -55 / 340, yanchor: "top", maxheight: height, itemclick: false, itemdoubleclick: false },
    margin: { l: 65, r: 15, t: above, b: below, autoexpand: false },
    showlegend: true, hovermode: "closest",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls
  };
  return { data: lines.flatMap(tracesOf), layout, warning };
}

let onScreen;
function drawChart() {
  const wanted = figure(chart.clientWidth), { data, layout, warning } = wanted;
  if (onScreen === (onScreen = JSON.stringify(wanted))) return; // or a pulse would close the tooltip
  if (byId("warning").textContent !== warning) byId("warning").textContent = warning;
  return Plotly.react(chart, data, layout, { displayModeBar: false, doubleClick: "autosize" });
}

for (const [id, property] of [["metric", "value"], ["axis", "value"], ["seeds", "checked"]]) {
  byId(id)[property] = state[id];
  byId(id).onchange = () => {
    remember({ [id]: byId(id)[property], zoom: {} });
    drawChart();
  };
}
byId("save").onclick = () => {
  const { data, layout } = figure(900);
  Plotly.downloadImage({ data, layout }, { format: "png", filename: state.metric, width: layout.width, height: layout.height, scale: 2 });
};
addEventListener("resize", drawChart);

function keepZoom() {
  const range = (axis) => (axis.autorange ? undefined : axis.range);
  remember({ zoom: { x: range(chart.layout.xaxis), y: range(chart.layout.yaxis) } });
}

// The ticked variants' curves.
const chart = byId("chart"), DASHES = ["solid", "dash", "dot", "dashdot"];
const chosenText = (id) => byId(id).selectedOptions[0].text;
// Plotly reads tags and %{templates} in any text that it is given.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function wrapped(text, pixels) {
  const length = Math.floor(pixels / 7.5);
  return (text.match(new RegExp(`.{1,${length}}(\\s|$)|.{${length}}`, "gu")) ?? []).map(plain);
}

// A seed that stopped early drops out of the later points.
function meanCurve(runs, name) {
  const length = Math.max(...runs.map((run) => run.curves[name].length));
  return Array.from({ length }, (_, index) => {
    const values = runs.map((run) => run.curves[name][index]).filter(Number.isFinite);
    return values.reduce((sum, value) => sum + value, 0) / values.length;
  });
}

function tracesOf(variant, index, name, format) {
  const runs = variant.runs.filter((run) => run.curves.epoch.length);
  const line = {
    color: colours[index % colours.length],
    dash: DASHES[Math.floor(index / colours.length) % DASHES.length],
  };
  const trace = (x, y, which) => ({
    x, y, name, line, legendgroup: variant.key, mode: "lines+markers", meta: `${name}<br>${which}`,
    hovertemplate: `%{meta}<br><b>%{y:${format}}</b> at %{x:.2f}<extra></extra>`,
  });
  const singles = (state.seeds ? runs : []).map((run) => ({
    ...trace(run.curves[state.axis], run.curves[state.metric], `seed ${run.seed}`),
    line: { ...line, width: 1 }, marker: { size: 3 }, opacity: 0.45, showlegend: false,
  }));
  const which = runs.length > 1 ? `mean of ${runs.length} seeds` : "one seed";
  return [...singles, trace(meanCurve(runs, state.axis), meanCurve(runs, state.metric), which)];
}

function drawChart() {
  const ticked = variants.filter((variant) => state.ticked.includes(variant.key));
  const drawn = ticked.filter((variant) => variant.runs.some((run) => run.curves.epoch.length));
  const warning = (byId("warning").textContent = dataWarning(drawn));
  const isShare = state.metric.endsWith("accuracy"), width = chart.clientWidth - 80;
  const nameOf = (variant) => {
    const isAlone = ticked.every((other) => other.experiment === variant.experiment);
    const name = isAlone ? variant.label : `${variant.experiment.name}: ${variant.label}`;
    return wrapped(warning ? `${name}, on ${variant.data}` : name, width - 40).join("<br>");
  };
  const traces = drawn.flatMap((variant) =>
    tracesOf(variant, ticked.indexOf(variant), nameOf(variant), isShare ? ".2%" : ".4f"));
  // The saved picture carries the data's name, or the warning, with it.
  const empty = ticked.length ? "No run of these has finished yet." : "Tick a variant to draw it.";
  const note = warning || (drawn.length ? `Data: ${drawn[0].data}. Lines are means over seeds.` : empty);
  const title = wrapped(note, width);
  const axis = (id, range) => ({ title: { text: chosenText(id), standoff: 8 }, range, autorange: !range });
  const lines = drawn.reduce((sum, variant) => sum + nameOf(variant).split("<br>").length, 0);
  const below = 65 + 19 * lines, above = 25 + 18 * title.length, height = above + 340 + below;
  chart.style.height = `${height}px`;
  return Plotly.react(chart, traces, {
    height,
    title: { text: title.join("<br>"), font: { size: 13 }, x: 0.01, y: 1 - 22 / height, yanchor: "top" },
    xaxis: axis("axis", state.zoom.x),
    yaxis: { ...axis("metric", state.zoom.y), tickformat: isShare ? ".1~%" : "" },
    legend: {
      x: 0, y: -55 / 340, yanchor: "top", maxheight: height, tracegroupgap: 0,
      itemclick: false, itemdoubleclick: false,
    },
    margin: { l: 65, r: 15, t: above, b: below, autoexpand: false },
    showlegend: true, hovermode: "closest",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls
  }, { displayModeBar: false, responsive: true, doubleClick: "autosize" });
}

for (const [id, property] of [["metric", "value"], ["axis", "value"], ["seeds", "checked"]]) {
  byId(id)[property] = state[id];
  byId(id).onchange = () => {
    remember({ [id]: byId(id)[property], zoom: {} });
    drawChart();
  };
}
byId("save").onclick = () =>
  Plotly.downloadImage(chart, { format: "png", filename: state.metric, width: chart.clientWidth, height: chart.clientHeight, scale: 2 });
drawChart().then(() => chart.on("plotly_relayout", () => {
  const range = (axis) => (axis.autorange ? undefined : axis.range);
  remember({ zoom: { x: range(chart.layout.xaxis), y: range(chart.layout.yaxis) } });
}));

// Following sweeps, by loading the two scripts that they write beside this page.
let heard = Math.min(now(), pulse.written), news = pulse, content = null, isFirstLook = true;
const hearPulse = (latest) => (news = latest), hearContent = (latest) => (content = latest);

const load = (file) => new Promise((resolve) => {
  const script = element("script", { src: `${file}?${Date.now()}` });
  script.onload = script.onerror = () => resolve(script.remove());
  document.head.append(script);
});

function showPulse() {
  byId("status").textContent = experiments.length
    ? `As of ${new Date(1000 * pulse.written).toLocaleString()}.${isFile ? " This page follows your sweeps by itself." : ""}`
    : "No experiment yet. Run: imdb-lab sweep configs/heads.yaml --quick";
  showSweeps();
  showTicks();
  return drawChart();
}

function showAll() {
  const focused = document.activeElement.id;
  showExperiments();
  showAnswers();
  showRuns();
  showDifference();
  byId(focused)?.focus({ preventScroll: true });
  return showPulse();
}

// Nothing is redrawn under a pressed button, or the click or the zoom would be lost.
let isPressed = false;
for (const kind of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
  addEventListener(kind, (event) => (isPressed = event.buttons > 0 && event.target.tagName !== "SELECT"), true);
}

async function follow() {
  await load(FILES.pulse);
  if (news.version !== pulse.version) await load(FILES.content);
  if (isPressed) return;
  // After the first look, our own clock counts: a sweep on another machine has another.
  if (news.written !== pulse.written) heard = isFirstLook ? Math.min(now(), news.written) : now();
  const running = () => JSON.stringify([isSilent, Object.keys(pulse.sweeps)]), before = running();
  [pulse, isSilent, isFirstLook] = [news, now() - heard > SILENT_SECONDS, false];
  if (content) takeContent(content);
  content || running() !== before ? showAll() : showPulse();
  content = null;
}

takeContent(JSON.parse(byId("content").textContent));
showAll().then(() => chart.on("plotly_relayout", keepZoom));
const keepFollowing = () => follow().finally(() => setTimeout(keepFollowing, 1000));
if (isFile) keepFollowing();

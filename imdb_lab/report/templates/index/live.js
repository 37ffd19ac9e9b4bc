// A page on disk can't be told of news, so it loads itself again, though never under the user's hand.
const RELOAD_SECONDS = 5, SILENT_SECONDS = 300;
const isRunning = experiments.some((experiment) => experiment.state === "running");
const isLive = isFile && isRunning && Date.now() / 1000 - written < SILENT_SECONDS;
const more = isLive ? " A sweep is running, and this page follows it." : "";
const stopped = isFile && isRunning && !isLive ? " Its sweep seems to have been killed; `imdb-lab view` updates this page." : "";
byId("status").textContent = experiments.length
  ? `As of ${new Date(1000 * written).toLocaleString()}.${more}${stopped}`
  : "No experiment yet. Run: imdb-lab sweep configs/heads.yaml --quick";

const scrollers = [document.scrollingElement, byId("experiments"), byId("list")];
scrollers.forEach((part, index) => part.scrollTo(...(state.scrolled?.[index] ?? [0, 0])));
byId(state.focused)?.focus({ preventScroll: true });

function reload() {
  const scrolled = scrollers.map((part) => [part.scrollLeft, part.scrollTop]);
  remember({ scrolled, focused: document.activeElement.id || null });
  location.reload();
}

const isChoosing = () => CSS.supports("selector(:open)") && document.querySelector("select:open");
let timer;
function postpone() {
  clearTimeout(timer);
  timer = setTimeout(() => (isChoosing() ? postpone() : reload()), 1000 * RELOAD_SECONDS);
}
if (isLive) {
  for (const kind of ["pointermove", "pointerdown", "keydown", "scroll"]) addEventListener(kind, postpone, true);
  postpone();
}
// A sweep may have begun while the user was in another tab.
if (isFile) document.onvisibilitychange = () => document.hidden || reload();

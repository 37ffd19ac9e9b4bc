const $ = (selector) => document.querySelector(selector);
const sections = [...document.querySelectorAll("main > section")]; // the class, then each zip
const links = document.querySelectorAll("#class a");
const boxes = [...document.querySelectorAll("#marks input")];
const comment = $("#marks textarea");
const unkept = new Map(); // marks that the browser refused to store
let shown = 0;

// Each zip's marks are stored apart, so that two tabs don't overwrite each other's.
const place = (zip) => `imdb-lab marks 1 ${zip.key}`;

function marksOf(zip) {
  let stored = unkept.get(zip);
  try {
    stored ??= JSON.parse(localStorage.getItem(place(zip)));
  } catch {}
  return {points: new Map(stored?.points), comment: stored?.comment ?? ""};
}

function keep(zip, marks) {
  const stored = {points: [...marks.points], comment: marks.comment};
  try {
    localStorage.setItem(place(zip), JSON.stringify(stored));
    unkept.delete(zip);
  } catch {
    unkept.set(zip, stored);
    $("#warning").textContent = "This browser won't keep your marks. Save marks.csv before you close the tab.";
  }
}

// null unless it is a number from 0 to `most`. A decimal comma will do.
function number(typed, most) {
  const value = /^\s*(\d+[.,]?\d*|[.,]\d+)\s*$/.test(typed) ? Number(typed.replace(",", ".")) : null;
  return value <= (most ?? Infinity) ? value : null;
}

function pointsOf(zip) {
  const {points} = marksOf(zip);
  return rubric.map(([name, most]) => number(points.get(name) ?? "", most));
}

// null until every part has points, so that half a mark never reaches the gradebook.
function totalOf(zip) {
  const points = pointsOf(zip);
  return points.includes(null) ? null : Number(points.reduce((a, b) => a + b).toFixed(6));
}

function refresh() {
  const totals = zips.map(totalOf);
  document.querySelectorAll("#class .total").forEach((cell, n) => (cell.textContent = totals[n]));
  const marked = `${totals.filter((total) => total !== null).length} of ${zips.length} marked`;
  $("#progress").textContent = shown ? `${links[shown - 1].textContent} · zip ${shown} · ${marked}` : marked;
  $("#total").textContent = totals[shown - 1] ?? "–";
  boxes.forEach((box, n) => {
    const most = rubric[n][1];
    const fits = !box.value.trim() || number(box.value, most) !== null;
    box.setCustomValidity(fits ? "" : `Give a number from 0${most === null ? " up" : ` to ${most}`}.`);
  });
}

function fillIn() {
  if (shown) {
    const marks = marksOf(zips[shown - 1]);
    boxes.forEach((box, n) => (box.value = marks.points.get(rubric[n][0]) ?? ""));
    comment.value = marks.comment;
  }
  refresh();
}

function enter(field) {
  field.focus();
  if (field !== comment) field.select();
}

function show(index) {
  sections[shown].hidden = true;
  shown = sections[index] ? index : 0;
  sections[shown].hidden = false;
  $("#marks").hidden = !shown;
  $("main").scrollTop = 0;
  fillIn();
  if (shown) enter(boxes[0]);
  else document.activeElement.blur();
}

const inAddress = () => Number(location.hash.slice(1));

function go(index) {
  show(index);
  location.hash = shown;
}

// A spreadsheet would run text that starts with one of these signs.
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

function save() {
  const names = rubric.map(([name]) => name);
  const rows = [["id", "name", "total", ...names, "comment", "result", "zip"]];
  for (const zip of zips) {
    const marks = [totalOf(zip), ...pointsOf(zip), marksOf(zip).comment, zip.result, zip.zip];
    rows.push(...zip.people.map((person) => [...person, ...marks]));
  }
  rows.push(...missing.map((person) => [...person, null, ...names.map(() => null), "", "no zip", ""]));
  // Excel reads UTF-8 only after a byte-order mark.
  const text = `\ufeff${rows.map((row) => row.map(cell).join(",") + "\r\n").join("")}`;
  const href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
  Object.assign(document.createElement("a"), {href, download: "marks.csv"}).click();
}

function onward(field) {
  if (!shown) go(zips.map(totalOf).indexOf(null) + 1);
  else if (field === comment) go(shown + 1);
  else if (!boxes.includes(field)) enter(boxes[0]);
  else if (field.reportValidity()) enter(boxes[boxes.indexOf(field) + 1] ?? comment);
}

const scroll = (screens) => $("main").scrollBy(0, screens * $("main").clientHeight);
const KEYS = {
  j: () => go(shown + 1),
  k: () => go(shown - 1),
  c: () => go(0),
  p: () => sections[shown].querySelector(".paper")?.click(),
  s: save,
  ArrowDown: () => scroll(0.2),
  ArrowUp: () => scroll(-0.2),
  PageDown: () => scroll(0.9),
  PageUp: () => scroll(-0.9),
};

function actionFor({key, target, shiftKey}) {
  if (key === "Enter") return shiftKey || target.matches("a, button") ? null : () => onward(target);
  if (target !== comment || key.startsWith("Page")) return KEYS[key];
  return key === "Escape" ? () => comment.blur() : null;
}

addEventListener("keydown", (event) => {
  const isForOthers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  const action = isForOthers || $("dialog").open ? null : actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
$("#marks").addEventListener("input", () => {
  const marks = marksOf(zips[shown - 1]);
  boxes.forEach((box, n) => marks.points.set(rubric[n][0], box.value));
  keep(zips[shown - 1], {...marks, comment: comment.value});
  refresh();
});
$("#marks").addEventListener("submit", (event) => event.preventDefault());
$("#next").addEventListener("click", KEYS.j);
$("#previous").addEventListener("click", KEYS.k);
$("#save").addEventListener("click", save);
$("main").addEventListener("click", ({target}) => {
  if (target.matches("figure img, .figure img")) {
    $("dialog img").src = target.src;
    $("dialog").showModal();
  }
});
$("dialog").addEventListener("click", () => $("dialog").close());
addEventListener("hashchange", () => inAddress() === shown || show(inAddress()));
addEventListener("storage", fillIn);
addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());
show(inAddress());

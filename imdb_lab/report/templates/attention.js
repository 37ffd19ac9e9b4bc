// Calls `show(index)` for the word that is pointed at or reached by keyboard, unless one is pinned.
// Pins are kept in the browser's history, so that they outlast Back.
let texts = 0;
function choosable(words, show) {
  const text = texts++;
  let pinned = null;
  const choose = (index) => {
    words.forEach((word, other) => word.classList.toggle("chosen", other === index));
    show(index);
  };
  const pin = (index) => {
    pinned = index;
    if (window === window.top) history.replaceState({ ...history.state, [text]: index }, "");
    words.forEach((word, other) => (word.ariaPressed = other === index));
  };
  words.forEach((word, index) => {
    word.tabIndex = index ? -1 : 0; // Tab stops once in a text, however long
    word.onpointerenter = () => pinned === null && choose(index);
    word.onfocus = () => {
      words.forEach((other) => (other.tabIndex = other === word ? 0 : -1));
      if (pinned === null) choose(index);
    };
    word.onclick = () => {
      pin(pinned === index ? null : index);
      choose(index);
    };
    word.onkeydown = (event) => {
      const next = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: words.length - 1 };
      if (event.key === "Escape") pin(null);
      if (!(event.key in next) || event.altKey) return;
      event.preventDefault();
      if (!words[next[event.key]]) return;
      if (pinned !== null) pin(next[event.key]);
      choose(next[event.key]);
      words[next[event.key]].focus();
    };
  });
  if (words[history.state?.[text]]) words[history.state[text]].click();
  return { choose, isPinned: () => pinned !== null };
}

for (const section of document.querySelectorAll(".effects")) {
  const words = [...section.querySelectorAll("button")];
  choosable(words, (index) => {
    const { textContent, title } = words[index];
    section.querySelector(".readout").textContent = `“${textContent}” changes the log-odds by ${title}.`;
  });
}

for (const section of document.querySelectorAll(".attention")) {
  const part = (selector) => section.querySelector(selector);
  const { tokens, heads } = JSON.parse(part("script").textContent);
  const count = tokens.length, cell = count > 30 ? 14 : 26;
  const canvas = part("canvas"), select = part("select");
  let shades, query = 0;

  const fill = (parent, tag, gap) => tokens.map((token) => {
    const word = Object.assign(document.createElement(tag), { textContent: token });
    parent.append(word, gap);
    return word;
  });
  const words = fill(part(".words"), "button", " ");
  fill(part(".keys"), "span", "");
  const rows = fill(part(".queries"), "span", "");
  part(".map").style.setProperty("--cell", `${cell}px`);
  canvas.width = canvas.height = count;
  canvas.style.width = canvas.style.height = `${count * cell}px`;
  heads.forEach((head) => select.add(new Option(head.title)));

  const colour = (shade) => [255 - 0.97 * shade, 255 - 0.68 * shade, 255 - 0.39 * shade];
  const percent = (weight) => `${(100 * weight).toFixed(weight < 0.01 ? 2 : 1)}%`;

  function showRow(key) {
    const row = shades.subarray(query * count, (query + 1) * count);
    words.forEach((word, index) => {
      word.style.background = `rgb(${colour(row[index])})`;
      word.style.color = row[index] > 190 ? "#fff" : "";
    });
    rows.forEach((label, index) => label.classList.toggle("chosen", index === query));
    part(".band").style.top = `${query * cell}px`;
    key ??= row.indexOf(Math.max(...row));
    const { high, even, gamma } = heads[select.selectedIndex];
    const weight = high * (row[key] / 255) ** (1 / gamma);
    part(".readout").textContent =
      `“${tokens[query]}” gives ${percent(weight)} of its attention to “${tokens[key]}”. The colours ` +
      `run from 0% (white) to ${percent(high)}; an even share is ${percent(even)}.`;
  }

  function showHead() {
    const head = heads[select.selectedIndex], image = new ImageData(count, count);
    shades = Uint8Array.from(atob(head.shades), (byte) => byte.charCodeAt(0));
    shades.forEach((shade, index) => image.data.set([...colour(shade), 255], 4 * index));
    canvas.getContext("2d").putImageData(image, 0, 0);
    part(".remark").textContent = head.remark;
    showRow();
  }

  showHead();
  const { choose, isPinned } = choosable(words, (index) => { query = index; showRow(); });
  select.onchange = showHead;
  canvas.onpointermove = (event) => {
    const at = (offset) => Math.max(0, Math.min(count - 1, Math.floor(offset / cell)));
    if (!isPinned()) choose(at(event.offsetY));
    showRow(at(event.offsetX));
  };
  if (!isPinned()) choose(0);
  // After Back, the browser restores the chosen head without a change event.
  addEventListener("pageshow", () => setTimeout(showHead));
}

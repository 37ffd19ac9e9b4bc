for (const section of document.querySelectorAll(".attention")) {
  const part = (selector) => section.querySelector(selector);
  const { tokens, heads } = JSON.parse(part("script").textContent);
  const count = tokens.length, cell = count > 30 ? 14 : 26;
  const canvas = part("canvas"), select = part("select");
  let shades, query = 0;

  const fill = (parent, gap) => tokens.map((token) => {
    const span = Object.assign(document.createElement("span"), { textContent: token });
    parent.append(span, gap);
    return span;
  });
  const words = fill(part(".words"), " ");
  fill(part(".keys"), "");
  fill(part(".queries"), "");
  part(".map").style.setProperty("--cell", `${cell}px`);
  canvas.width = canvas.height = count;
  canvas.style.width = canvas.style.height = `${count * cell}px`;
  heads.forEach((head) => select.add(new Option(head.title)));

  const colour = (shade) => [255 - 0.97 * shade, 255 - 0.68 * shade, 255 - 0.39 * shade];
  const percent = (weight) => `${(100 * weight).toPrecision(2)}%`;

  function showRow(key) {
    const row = shades.subarray(query * count, (query + 1) * count);
    const least = Math.min(...row), most = Math.max(...row);
    words.forEach((span, index) => {
      const strength = (255 * (row[index] - least)) / Math.max(most - least, 1);
      span.style.background = `rgb(${colour(strength)})`;
      span.style.color = strength > 165 ? "#fff" : "";
      span.classList.toggle("chosen", index === query);
    });
    key ??= row.indexOf(most);
    const { low, high, gamma } = heads[select.selectedIndex];
    const weight = low + (high - low) * (row[key] / 255) ** (1 / gamma);
    part(".readout").textContent =
      `“${tokens[query]}” gives ${percent(weight)} of its attention to “${tokens[key]}”. The map ` +
      `runs from ${percent(low)} (white) to ${percent(high)}; an even share is ${percent(1 / count)}.`;
  }

  function showHead() {
    shades = Uint8Array.from(atob(heads[select.selectedIndex].shades), (byte) => byte.charCodeAt(0));
    const image = new ImageData(count, count);
    shades.forEach((shade, index) => image.data.set([...colour(shade), 255], 4 * index));
    canvas.getContext("2d").putImageData(image, 0, 0);
    showRow();
  }

  select.onchange = showHead;
  words.forEach((span, index) => (span.onpointerenter = () => { query = index; showRow(); }));
  canvas.onpointermove = (event) => {
    const at = (offset) => Math.max(0, Math.min(count - 1, Math.floor(offset / cell)));
    query = at(event.offsetY);
    showRow(at(event.offsetX));
  };
  showHead();
}

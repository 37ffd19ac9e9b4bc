for (const section of document.querySelectorAll(".attention")) {
  const part = (selector) => section.querySelector(selector);
  const { tokens, heads } = JSON.parse(part("script").textContent);
  const count = tokens.length, cell = count > 30 ? 14 : 26;
  const canvas = part("canvas"), select = part("select");
  let roots, query = 0;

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

  const shade = (root) => [255 - 0.97 * root, 255 - 0.68 * root, 255 - 0.39 * root];

  function showRow(key) {
    const row = roots.subarray(query * count, (query + 1) * count), top = Math.max(...row, 1);
    words.forEach((span, index) => {
      const strength = 255 * (row[index] / top) ** 2;
      span.style.background = `rgb(${shade(strength)})`;
      span.style.color = strength > 165 ? "#fff" : "";
      span.classList.toggle("chosen", index === query);
    });
    key ??= row.indexOf(top);
    const weight = 100 * heads[select.selectedIndex].peak * (row[key] / 255) ** 2;
    part(".readout").textContent =
      `“${tokens[query]}” gives about ${weight.toFixed(1)}% of its attention to “${tokens[key]}”.`;
  }

  function showHead() {
    roots = Uint8Array.from(atob(heads[select.selectedIndex].roots), (byte) => byte.charCodeAt(0));
    const image = new ImageData(count, count);
    roots.forEach((root, index) => image.data.set([...shade(root), 255], 4 * index));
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

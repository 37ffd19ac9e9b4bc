#let blocks = json("content.json")
#set document(title: blocks.first().text)
#set page(paper: "a4", margin: 2.4cm, numbering: "1")
#set text(size: 11pt)
#show figure: set block(spacing: 1.4em)
#show heading: set block(above: 1.4em, below: 0.8em)
#show "~": set text(font: "DejaVu Sans Mono")  // or it looks like a minus
#set table.cell(breakable: false)
#show raw.where(block: true): block.with(fill: luma(245), inset: 8pt, width: 100%)

// A table too wide for the page wraps its long cells, and then gets smaller type.
#let ruled(columns, header, cells, align: left) = layout(page => {
  let (size, inset) = (9.5pt, 4pt)
  let rows = (header.map(strong), ..cells.chunks(columns))
  let widths(most) = range(columns).map(column => {
    let each = rows.map(row => measure(text(size: size, row.at(column)), width: most).width)
    calc.max(..each) + 2 * inset + 1pt
  })
  let is-wide = widths(page.width).sum() > page.width
  let wrapped = if is-wide { widths(5cm) }
  let scale = if is-wide { calc.min(page.width / wrapped.sum(), 1) } else { 1 }
  text(size: size * scale, table(
    columns: if is-wide { wrapped.map(width => width * scale) } else { columns },
    align: align,
    inset: (x: inset * scale, y: inset),
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(190) }),
    table.header(..rows.first()),
    ..cells,
  ))
})

#let quoted(body) = block(inset: (left: 10pt, y: 3pt), stroke: (left: 2pt + luma(200)), body)

// A picture keeps its own size, if that fits.
#let picture(path) = layout(size => {
  let natural = measure(image(path))
  image(path, width: natural.width * calc.min(1, size.width / natural.width, 20cm / natural.height))
})

#let captioned(body, caption) = figure(body, numbering: none, caption: text(size: 9pt, caption))

// What doesn't fit on this page goes to the top of the next, and the text fills the gap.
#let here-or-next(body) = {
  block(height: 0pt, above: 0pt, below: 0pt, width: 100%)[#metadata(none) <spot>]
  context {
    let spots = query(selector(<spot>).before(here()))  // none in the first pass
    let taken = if spots == () { 0pt } else { spots.last().location().position().y }
    let fits = taken + measure(body, width: page.width - 4.8cm).height < page.height - 3cm
    if fits { body } else { place(top, float: true, body) }
  }
}

#let diagram(boxes) = text(size: 8.5pt, grid(
  columns: 2 * boxes.len() - 1,
  align: center + horizon,
  ..boxes.map(part => grid.cell(
    inset: 5pt,
    stroke: if part.varied == "" { 0.5pt + luma(110) } else { 1pt + rgb("d55e00") },
    fill: if part.varied != "" { rgb("fdf0e6") },
    (part.name, text(luma(80), part.shape), strong(part.varied)).join(linebreak()),
  )).intersperse(grid.cell(inset: 2pt, sym.arrow)),
))

#let formula(typed, drawn) = {
  let drawing(width) = image(drawn.svg, width: width, alt: typed)
  if drawn.display {
    let fitted = layout(size => drawing(calc.min(size.width, (drawn.width * 1em).to-absolute())))
    block(width: 100%, align(center, fitted))
  } else {
    // Lines are spaced by their letters, so only a tall formula pushes them apart.
    let above = calc.min(calc.max(drawn.height - drawn.depth - 0.7, 0), 0.3) * 1em
    let below = calc.min(calc.max(drawn.depth, 0), 0.3) * 1em
    box(baseline: drawn.depth * 1em - below, pad(top: -above, bottom: -below, drawing(drawn.width * 1em)))
  }
}

// A node of the student's Markdown notes.
#let note(node) = {
  let inner(parent) = parent.children.map(note).join()
  let kind = node.type
  if kind == "text" { node.content }
  else if kind == "softbreak" { " " }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "paragraph" { inner(node) + parbreak() }
  else if kind == "heading" { heading(level: int(node.tag.last()), [#inner(node)]) }
  else if kind == "strong" { strong(inner(node)) }
  else if kind == "em" { emph(inner(node)) }
  else if kind == "s" { strike(inner(node)) }
  else if kind == "code_inline" { raw(node.content) }
  else if kind in ("fence", "code_block") { raw(node.content.trim("\n"), block: true) }
  else if kind == "bullet_list" { list(..node.children.map(item => [#inner(item)])) }
  else if kind == "ordered_list" {
    let start = node.attributes.at("start", default: 1)
    enum(start: start, ..node.children.map(item => [#inner(item)]))
  }
  else if kind == "blockquote" { quoted(inner(node)) }
  else if kind == "hr" { line(length: 100%) }
  else if kind == "link" and node.attributes.at("href", default: "") != "" {
    link(node.attributes.href, underline([#inner(node)]))
  }
  else if kind == "image" { captioned(picture(node.attributes.src), [#inner(node)]) }
  else if kind == "formula" { formula(node.content, node.attributes) }
  else if kind == "table" {
    let rows = node.children.map(part => part.children).flatten()
    let cells(row) = row.children.map(cell => [#inner(cell)])
    let header = cells(rows.first())
    let named = ("text-align:right": right, "text-align:center": center)
    let sides = rows.first().children.map(cell => {
      named.at(cell.attributes.at("style", default: ""), default: left)
    })
    ruled(header.len(), header, rows.slice(1).map(cells).flatten(), align: sides)
  }
  else { inner(node) }
}

#for part in blocks {
  let kind = part.kind
  if kind == "Heading" { heading(level: part.level, part.text) }
  else if kind == "Paragraph" { block(sticky: part.text.ends-with(":"), par(part.text)) }
  else if kind == "Bullets" { list(spacing: 0.9em, ..part.items) }
  else if kind == "Table" {
    let sides = part.align.clusters().map(side => if side == "r" { right } else { left })
    // Numbers stay on one line.
    let cells = part.rows.map(row => row.zip(sides).map(((cell, side)) => {
      if side == right { cell.replace(" ", "\u{a0}") } else { cell }
    }))
    let whole = ruled(part.header.len(), part.header, cells.flatten(), align: sides)
    block(breakable: part.rows.len() > 6, whole)
  }
  else if kind == "Picture" { here-or-next(captioned(picture(part.path), part.caption)) }
  else if kind == "Diagram" {
    let rows = part.rows.pairs().map(((name, boxes)) => {
      if name != "" { block(above: 8pt, below: 4pt, text(size: 9pt, emph(name))) }
      for line in boxes.chunks(10) { block(spacing: 4pt, diagram(line)) }
    })
    here-or-next(captioned(block(align(left, rows.join())), part.caption))
  }
  else if kind == "Code" { raw(part.text, block: true) }
  else if kind == "Quote" { block(breakable: false, quoted([#part.text \ #emph(part.source)])) }
  else if kind == "Notes" {
    for node in part.nodes {
      let pieces = node.children.map(line => line.children).flatten().map(piece => piece.type)
      if pieces == ("image",) { here-or-next(note(node)) } else { note(node) }
    }
  }
}

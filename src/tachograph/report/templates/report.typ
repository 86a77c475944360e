#let data = json(bytes(sys.inputs.data))
#let ink = (bad: rgb("b3261e"), warn: rgb("8a5a00"), good: rgb("1b6e3d"), quiet: rgb("5c6570"), plain: rgb("1d2126"))
#let rule = 0.4pt + rgb("d5d2cb")

#set document(title: data.reports.first().title, date: datetime.today())
#set page(paper: "a4", margin: (x: 2cm, y: 2.2cm), footer: context text(8pt, ink.quiet)[
  Tachograph report #h(1fr) #counter(page).display("1 of 1", both: true)
])
#set text(10.5pt, ink.plain, font: "Libertinus Serif", ligatures: false)
#set par(leading: 0.55em, spacing: 0.8em)
#set table(stroke: (_, y) => (bottom: rule), inset: (x: 4pt, y: 4pt))
#show table: set text(9pt)
#show heading.where(level: 1): set text(18pt)
#show heading.where(level: 2): it => block(
  above: 1.6em, below: 0.7em, width: 100%, inset: (bottom: 4pt), stroke: (bottom: rule), sticky: true, text(12.5pt, it.body),
)

#let toned(tone, body) = text(ink.at(tone), body)
#let what(step) = [#if step.actor != "" { toned("quiet", step.actor + " ") }#step.summary]
#let card(tone, title, body) = block(
  width: 100%, inset: 9pt, fill: ink.at(tone).lighten(96%), stroke: (left: 2.5pt + ink.at(tone)),
)[#block(sticky: true, toned(tone, strong(title))) #body]

#let chain(steps) = for (index, step) in steps.enumerate() {
  block(breakable: false, spacing: 0pt, {
    if index > 0 {
      pad(left: 1.2cm, stack(
        move(dx: 3pt, line(angle: 90deg, length: 9pt, stroke: 0.9pt + ink.quiet)),
        polygon(fill: ink.quiet, (0pt, 0pt), (6pt, 0pt), (3pt, 5pt)),
      ))
    }
    block(above: 0pt, width: 100%, inset: 7pt, radius: 4pt, stroke: 0.8pt + ink.at(step.tone).lighten(30%), grid(
      columns: (3.6cm, 1fr), gutter: 6pt,
      toned(step.tone, strong[Step #step.number, #step.label]), text(9.5pt, what(step)),
    ))
  })
}

#let draw(item) = {
  if item.kind == "Paragraph" { par(toned(item.tone, item.text)) }
  else if item.kind == "Items" { list(..item.items) }
  else if item.kind == "Table" {
    // A column of short cells is as wide as they are, so that no word in it is broken.
    let widths = range(item.columns.len()).map(n => if item.rows.any(row => row.at(n).len() > 30) { 1fr } else { auto })
    table(columns: widths, table.header(..item.columns.map(strong)), ..item.rows.flatten())
  } else if item.kind == "Diff" {
    for each in item.removed { par(toned("bad", "− " + each)) }
    for each in item.added { par(toned("good", "+ " + each)) }
  } else if item.kind == "Card" { card(item.tone, item.title, item.blocks.map(draw).join()) }
  else if item.role == "chain" { block(chain(item.steps)) }
  else {
    table(
      columns: (auto, auto, 2.1cm, 1fr), align: (right, left, left, left),
      ..item.steps.map(step => (
        toned("quiet", str(step.number)), toned("quiet", step.time), toned(step.tone, strong(step.label)), what(step),
      )).flatten(),
    )
  }
}

#for report in data.reports {
  pagebreak(weak: true)
  heading(report.title)
  v(4pt)
  card(report.tone, report.label, {
    par(text(12pt, report.verdict.first()))
    for sentence in report.verdict.slice(1) { par(sentence) }
  })
  text(9pt, ink.quiet, report.facts.join(" · "))
  if data.missing > 0 {
    card("warn", "A font is missing")[
      No font on this machine has #data.missing of the characters in this report. Each is printed as its code, in the
      form U+XXXX. Install the Noto fonts and make the report again, or read the HTML report.
    ]
  }
  for section in report.sections {
    heading(level: 2, section.title)
    section.blocks.map(draw).join()
  }
}

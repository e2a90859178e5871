// Save a figure as an SVG file that stands alone: titled, on white, with its styles written in.

const SVG = byId("patterns").namespaceURI;
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap"];
const TYPE = ["font-family", "font-size", "font-weight"];
const SHEET = { width: 960, margin: 24, labels: 104, values: 44, lineLength: 135 };

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** Lays out a figure's title, charts, key and caveats, one under another. */
function compose(figure) {
  const sheet = shape("svg", {});
  sheet.append(byId("patterns").firstElementChild.cloneNode(true));
  sheet.append(shape("rect", { width: "100%", height: "100%", fill: "white" }));
  const left = SHEET.margin + SHEET.labels;
  let y = SHEET.margin;

  const write = (text, kind) => {
    for (const line of text.match(new RegExp(`\\S.{0,${SHEET.lineLength}}(?=\\s|$)|\\S+`, "g")) ?? []) {
      sheet.append(shape("text", { class: kind, x: SHEET.margin, y: (y += 16) }, line));
    }
  };
  const place = (chart, x, width) => {
    const copy = chart.cloneNode(true);
    copy.removeAttribute("class");
    for (const [name, value] of Object.entries({ x, y, width, overflow: "visible" }))
      copy.setAttribute(name, value);
    sheet.append(copy);
    return width;
  };

  write(figure.dataset.title, "group");
  y += 14;
  for (const part of figure.querySelectorAll("svg.strip, .provisional, h1, .scoring, .caveats li")) {
    if (!part.matches("svg")) {
      write(part.textContent.replace(/\s+/g, " "), part.matches("h1, .provisional") ? "group" : "tick");
      continue;
    }
    if (part.dataset.title) {
      y += 14;
      write(part.dataset.title, "value");
      y += 8;
    }
    place(part, left, part.matches(".plot") ? 400 : SHEET.width - left - SHEET.values);
    y += part.height.baseVal.value + 6;
  }
  let x = SHEET.margin;
  y += 10;
  for (const entry of figure.querySelectorAll("svg.entry")) x += 8 + place(entry, x, entry.width.baseVal.value);
  if (x > SHEET.margin) y += 16;
  const caveats = figure.closest(".panel, .topic")?.querySelectorAll(":scope > .caveats li") ?? [];
  const provisional = figure.querySelector("h1") ? [] : document.querySelectorAll(".provisional");
  for (const caveat of [...provisional, ...caveats]) write(caveat.textContent, "tick");
  const height = y + SHEET.margin;
  const size = { width: SHEET.width, height, viewBox: `0 0 ${SHEET.width} ${height}` };
  for (const [name, value] of Object.entries(size)) sheet.setAttribute(name, value);
  return sheet;
}

function writeStylesIn(sheet) {
  const holder = document.body.appendChild(element("div.on-paper", sheet));
  const styled = [...sheet.querySelectorAll("[class]")].map((node) => {
    const style = getComputedStyle(node);
    const names = node.tagName === "text" ? ["fill", ...TYPE] : PAINT;
    return { node, values: names.map((name) => [name, style.getPropertyValue(name)]) };
  });
  holder.remove();
  for (const { node, values } of styled) {
    node.removeAttribute("class");
    for (const [name, value] of values) node.setAttribute(name, value.replace(/url\(.*(#\w+).*/, "url($1)"));
  }
}

function save(figure) {
  const sheet = compose(figure);
  writeStylesIn(sheet);
  const link = element("a");
  link.href = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" }),
  );
  link.download = `${figure.dataset.title
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .slice(0, 80)}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

for (const figure of document.querySelectorAll("figure:has(svg.strip)")) {
  const saver = figure.appendChild(button(".save", () => save(figure), "Save as SVG"));
  saver.setAttribute("aria-label", `Save as SVG: ${figure.dataset.title}`);
}

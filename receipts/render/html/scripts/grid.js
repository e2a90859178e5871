// The cases-by-models grid, with its filters.

const PAGE = 50;
const PARTED = "runs differ";

const distinct = (values) => [...new Set(values)].filter((value) => value !== null).sort();
const rows = grid.cases.map((row, place) => ({ ...row, place }));
let matching = rows;
let limit = PAGE;
let opened;

/** Adds a menu, unless there is nothing to choose between. Gives a function that reads it. */
function menu(name, label, values, spell = String) {
  if (values.length < 2) return () => undefined;
  const options = ["All", ...values.map(spell)].map((text) => element("option", text));
  const select = Object.assign(element("select", options), { name });
  byId("filters").append(element("label", label, select));
  return () => values[select.selectedIndex - 1];
}

const statuses = distinct(rows.flatMap((row) => row.statuses.flat()));
const chosen = {
  run: menu("run", "Model", [...grid.runs.keys()], (column) => grid.runs[column]),
  status: menu("status", "Status", grid.runs.length > 1 ? [...statuses, PARTED] : statuses, spoken),
  truth: menu("truth", "Outcome", distinct(rows.map((row) => row.truth))),
  tag: menu("tag", "Tag", distinct(rows.flatMap((row) => row.tags))),
  year: menu("year", "Decided in", distinct(rows.map((row) => row.year))),
  split: menu("split", "Split", distinct(rows.map((row) => row.split))),
};

function filter() {
  const wanted = Object.fromEntries(Object.entries(chosen).map(([name, read]) => [name, read()]));
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const hasStatus = (row) => {
    const answered = row.statuses.filter((each) => each.length);
    if (wanted.status === PARTED) return new Set(answered.map((each) => distinct(each).join())).size > 1;
    const found = wanted.run === undefined ? answered.flat() : row.statuses[wanted.run];
    return wanted.status === undefined ? found.length > 0 : found.includes(wanted.status);
  };
  const hasWords = (row) => {
    row.text ??= [row.id, row.question, ...row.tags].join(" ").toLowerCase();
    return words.every((word) => row.text.includes(word));
  };
  matching = rows.filter(
    (row) =>
      ["truth", "year", "split"].every((name) => wanted[name] === undefined || wanted[name] === row[name]) &&
      (wanted.tag === undefined || row.tags.includes(wanted.tag)) &&
      hasStatus(row) &&
      hasWords(row),
  );
  limit = PAGE;
  draw();
}

function draw() {
  const columns = chosen.run() === undefined ? [...grid.runs.keys()] : [chosen.run()];
  const heading = (spec, scope, ...children) => Object.assign(element(spec, ...children), { scope });
  const gridRow = (row) =>
    element(
      "tr",
      heading(
        "th",
        "row",
        button(".open", () => open(row, columns[0]), row.id),
        element("div.question", row.question),
      ),
      element("td.detail", row.year),
      element("td.detail", row.truth ?? "not yet known"),
      columns.map((column) => element("td", cell(row, column))),
    );
  const headings = [
    heading("th", "col", "case"),
    ["decided", "outcome"].map((name) => heading("th.detail", "col", name)),
    columns.map((column) => heading("th", "col", element("bdi", grid.runs[column]))),
  ];
  const shown = matching.slice(0, limit);
  byId("grid").replaceChildren(
    element("thead", element("tr", ...headings)),
    element("tbody", shown.map(gridRow)),
  );
  byId("grid").classList.toggle("crowded", columns.length > 2);
  const rest = matching.length - shown.length;
  const part = rest ? `; the first ${number(shown.length)} are shown` : "";
  byId("shown").textContent = `${number(matching.length)} of ${number(rows.length)} cases${part}.`;
  Object.assign(byId("more"), { hidden: !rest, textContent: `Show ${number(Math.min(rest, limit))} more` });
}

function cell(row, column) {
  const found = row.statuses[column];
  if (!found.length) return element("span.quiet", "not asked");
  return [...new Set(found)].map((status) => {
    const count = found.length > 1 ? found.filter((each) => each === status).length : null;
    return badge(status, { count, action: () => open(row, column, status) });
  });
}

function open(row, column, status) {
  opened = matching.indexOf(row);
  showCase(row.place, column, status);
  byId("previous").disabled = opened === 0;
  byId("next").disabled = opened === matching.length - 1;
  if (document.activeElement.disabled) byId("close").focus();
}

function step(by) {
  open(matching[opened + by], Number(dialog.dataset.column));
}

byId("signs").append(...statuses.map((status) => badge(status)));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => {
  const next = limit;
  limit *= 2;
  draw();
  byId("grid").tBodies[0].rows[next].querySelector("button").focus({ preventScroll: true });
});
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", () => dialog.close());
filter();

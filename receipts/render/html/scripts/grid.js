// The grid of cases by runs, with its filters.

const PAGE = 50;
const DIFFER = "models differ";

const distinct = (values) => [...new Set(values)].filter((value) => value !== null).sort();
const rows = grid.cases.map((row, place) => ({ ...row, place }));
const allColumns = [...grid.runs.keys()];
const flagsOf = (cell) => [...cell.signs, ...cell.faults];
let filters, columns, matching, limit;

/** Adds a menu, unless there is nothing to choose between. */
function addMenu(name, label, values, spell = String, least = 2) {
  if (values.length < least) return;
  const options = values.map((value) => new Option(visible(spell(value)), value));
  const select = Object.assign(element("select", new Option("All", ""), options), { name });
  byId("filters").append(element("label", element("span", label), select));
}

/** Returns whether an answer's cell passes the filters on status and finding. */
function cellMatches(cell) {
  const { status, finding } = filters;
  const hasStatus = status && status !== DIFFER ? cell.statuses.includes(status) : cell.statuses.length;
  return hasStatus && (!finding || flagsOf(cell).includes(finding));
}

function rowMatches(row) {
  const results = row.cells.map((cell) => distinct(cell.statuses).join()).filter(Boolean);
  const text = [row.id, row.question, ...row.tags].join(" ").toLowerCase();
  return (
    ["truth", "year", "split"].every((name) => !filters[name] || filters[name] === row[name]) &&
    (!filters.tag || row.tags.includes(filters.tag)) &&
    (filters.status !== DIFFER || new Set(results).size > 1) &&
    columns.some((column) => cellMatches(row.cells[column])) &&
    (filters.search ?? "").toLowerCase().split(/\s+/).every((word) => text.includes(word))
  );
}

/** Sets the controls from the address, and the grid from the controls. A value with no menu is ignored. */
function applyFilters() {
  const address = readAddress();
  for (const control of byId("filters").elements) {
    control.value = address[control.name] ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  const chosen = Object.fromEntries(new FormData(byId("filters")));
  if (JSON.stringify(chosen) === JSON.stringify(filters)) return;
  filters = chosen;
  columns = allColumns.filter((column) => !filters.run || grid.runs[column].id === filters.run);
  matching = rows.filter(rowMatches);
  drawGrid(PAGE);
}

function drawGrid(count) {
  limit = count;
  const headings = [
    heading("th", "col", "case"),
    heading("th.detail", "col", "outcome"),
    columns.map((column) => heading("th", "col", element("bdi", grid.runs[column].name))),
  ];
  const shown = matching.slice(0, limit);
  const table = byId("grid");
  table.replaceChildren(element("thead", element("tr", ...headings)), element("tbody", shown.map(gridRow)));
  table.classList.toggle("crowded", columns.length > 2);
  table.querySelector("a")?.setAttribute("tabindex", 0);
  const named = [...byId("filters").elements]
    .filter((control) => control.value)
    .map((control) => `${control.previousSibling.textContent}: ${control.selectedOptions?.[0].text ?? control.value}.`);
  const rest = matching.length - shown.length;
  const part = rest ? `; the first ${number(shown.length)} are shown` : "";
  const counts = `${number(matching.length)} of ${number(rows.length)} cases${part}.`;
  byId("shown").textContent = [counts, ...named].join(" ");
  Object.assign(byId("more"), { hidden: !rest, textContent: `Show ${number(Math.min(rest, limit))} more` });
}

const heading = (spec, scope, ...children) => Object.assign(element(spec, ...children), { scope });

/** The grid is one Tab stop, and the arrow keys move within it. */
function caseLink(spec, row, answer, ...children) {
  const href = addressWith({ case: row.key, answer, repeat: "" });
  return Object.assign(element(spec, ...children), { href, tabIndex: -1 });
}

function gridRow(row) {
  const title = [caseLink("a.open", row, "", row.id), element("div.question", row.question)];
  return element(
    "tr",
    heading("th", "row", title),
    element("td.detail", row.truth ?? "not yet known", element("div.quiet", `decided ${row.year}`)),
    columns.map((column) => element("td", gridCell(row, column))),
  );
}

function gridCell(row, column) {
  const { statuses, faults, signs } = row.cells[column];
  if (!statuses.length) return element("span.quiet.word", "not asked");
  const count = (status) => statuses.length > 1 && statuses.filter((each) => each === status).length;
  const badges = [...new Set(statuses)].map((status) => badge(status, count(status)));
  return [
    caseLink("a", row, grid.runs[column].id, badges, signs.map((sign) => badge(sign))),
    faults.map((fault) => element("div.fault.word", fault)),
  ];
}

function moveFocus(event) {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!move || event.altKey || event.metaKey) return;
  event.preventDefault();
  const start = event.target.closest("th, td");
  let [down, across] = [start.parentElement.rowIndex, start.cellIndex];
  let cell;
  do cell = byId("grid").rows[(down += move[0])]?.cells[(across += move[1])];
  while (cell && !cell.querySelector("a"));
  cell?.querySelector("a").focus();
}

function followAddress() {
  applyFilters();
  const row = rows.find((each) => each.key === readAddress().case);
  if (!row) return dialog.close();
  const place = matching.indexOf(row);
  for (const [id, other] of [["previous", matching[place - 1]], ["next", matching[place + 1]]]) {
    byId(id).disabled = !other;
    byId(id).onclick = () => go({ case: other.key, answer: answerToOpen(other, true), repeat: "" });
  }
  if (document.activeElement.disabled) byId("close").focus();
  byId("place").textContent = place < 0 ? "" : `${number(place + 1)} of ${number(matching.length)}`;
  showCase(row, answerToOpen(row), filters.status);
}

/** Returns the run to show first: the one in the address, or else one whose answer passes the filters. */
function answerToOpen(row, mustMatch = false) {
  const ids = columns.filter((column) => cellMatches(row.cells[column])).map((column) => grid.runs[column].id);
  const { answer } = readAddress();
  return answer && (!mustMatch || ids.includes(answer)) ? answer : ids[0];
}

const cells = rows.flatMap((row) => row.cells);
const statuses = distinct(cells.flatMap((cell) => cell.statuses));
const nameOf = (id) => grid.runs.find((run) => run.id === id).name;
addMenu("run", "Model", grid.runs.map((run) => run.id), nameOf);
addMenu("status", "Result", allColumns.length > 1 ? [...statuses, DIFFER] : statuses, spoken);
addMenu("finding", "Finding", distinct(cells.flatMap(flagsOf)), spoken, 1);
addMenu("truth", "Outcome", distinct(rows.map((row) => row.truth)));
addMenu("tag", "Tag", distinct(rows.flatMap((row) => row.tags)), String, 1);
addMenu("year", "Decided in", distinct(rows.map((row) => row.year)));
addMenu("split", "Split", distinct(rows.map((row) => row.split)));
byId("signs").append(...[...statuses, ...distinct(cells.flatMap((cell) => cell.signs))].map((each) => badge(each)));

// A search is one step in the history, however many keys it takes.
byId("filters").addEventListener("input", ({ target: { name, value } }) =>
  go({ [name]: value }, { replace: name === "search" && Boolean(filters.search) }),
);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("grid").addEventListener("keydown", moveFocus);
byId("grid").addEventListener("focusin", ({ target }) => {
  byId("grid").querySelector("a[tabindex='0']").tabIndex = -1;
  target.tabIndex = 0;
});
byId("more").addEventListener("click", () => {
  const next = limit;
  drawGrid(2 * limit);
  byId("grid").tBodies[0].rows[next].querySelector("a").focus({ preventScroll: true });
});
byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  if (readAddress().case && !dialog.open) go({ case: "", answer: "", repeat: "" });
});
for (const link of document.querySelectorAll("a.to-cases"))
  link.addEventListener("click", () => setTimeout(() => byId("cases").scrollIntoView()));

// Paper has no button for more.
let limitOnScreen;
addEventListener("beforeprint", () => {
  limitOnScreen = limit;
  if (!dialog.open) drawGrid(Infinity);
});
addEventListener("afterprint", () => dialog.open || drawGrid(limitOnScreen));
addEventListener("hashchange", followAddress);
followAddress();
if (location.hash.startsWith(CASES)) byId("cases").scrollIntoView();

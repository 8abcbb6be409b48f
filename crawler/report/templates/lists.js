// Draws, searches, sorts and saves the report's lists.

function csvLine(texts) {
  const safe = texts.map((text) => (FORMULA.test(text) ? `'${text}` : text));
  return `${safe.map((text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join(",")}\r\n`;
}

class List {
  constructor(section) {
    this.section = section;
    this.columns = tables[section.id].columns;
    this.errors = this.columns.find(({ kind }) => kind === "error")?.cells ?? [];
    this.shown = this.columns.filter((column) => column.cells.some(isFilled));
    this.pageSize = section.id === "pages" ? 25 : 10;
    this.order = this.rows = [...this.columns[0].cells.keys()];
    this.first = 0;
    this.tag = null;
    this.isInSection = () => true;
    this.search = this.part("input");
    this.search.oninput = () => this.filter();
    this.part(".save").onclick = () => this.save();
    this.part(".back").onclick = () => this.turn(-1);
    this.part(".forward").onclick = () => this.turn(1);
    for (const button of section.querySelectorAll("[data-tag]")) button.onclick = () => this.choose(button);
    this.part("thead tr").append(...this.shown.map((column) => this.heading(column)));
    this.part(".pager").hidden = this.rows.length <= this.pageSize;
    this.draw(0);
  }

  part(selector) {
    return this.section.querySelector(selector);
  }

  heading(column) {
    const button = element("button", { type: "button", onclick: () => this.sort(column, heading) }, column.title);
    const heading = element("th", { scope: "col", className: column.kind }, button);
    return heading;
  }

  sort(column, heading) {
    const { rank } = KINDS[column.kind];
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : Boolean(rank);
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = descends ? "descending" : "ascending";
    const keys = column.cells.map((cell, row) => (cell === null ? null : rank ? rank(cell) : textOf(column, row)));
    const compare = rank ? (a, b) => a - b : compareText;
    const filled = this.order.filter((row) => keys[row] !== null);
    filled.sort((a, b) => (descends ? -1 : 1) * compare(keys[a], keys[b]));
    this.order = filled.concat(this.order.filter((row) => keys[row] === null));
    this.filter();
  }

  // A row stays if it holds every word of the search, and has the chosen tag and section.
  filter() {
    const words = readableWords(this.search.value);
    const tags = this.columns.find((column) => column.kind === "tag")?.cells;
    const searched = this.columns.filter((column) => !KINDS[column.kind].isMeasure);
    const holds = (row, word) => searched.some((column) => cellHolds(column, row, word));
    this.rows = this.order.filter(
      (row) => this.isInSection(row) && (!this.tag || tags[row] === this.tag) && words.every((word) => holds(row, word)),
    );
    this.draw(0);
  }

  choose(button) {
    this.tag = this.tag === button.dataset.tag ? null : button.dataset.tag;
    for (const each of this.section.querySelectorAll("[data-tag]")) each.ariaPressed = each.dataset.tag === this.tag;
    this.filter();
  }

  // The focus stays on the button, which stays in view. A button that is truly disabled would lose it.
  turn(step) {
    const first = this.first + step * this.pageSize;
    if (first < 0 || first >= this.rows.length) return;
    this.draw(first);
    if (this.part("table").getBoundingClientRect().top < 0) this.section.scrollIntoView();
  }

  draw(first) {
    this.first = first;
    const rows = this.rows.slice(first, first + this.pageSize);
    const cells = (row) => this.shown.map((column) => drawCell(column, row));
    const lines = rows.map((row) => element("tr", { className: this.errors[row] ? "failed" : "" }, ...cells(row)));
    if (!rows.length) lines.push(element("tr", {}, element("td", { colSpan: this.shown.length }, "Nothing matches.")));
    this.part("tbody").replaceChildren(...lines);
    const last = first + rows.length;
    const extent = `${count(first + 1)}–${count(last)} of ${count(this.rows.length)}`;
    this.part("[role=status]").textContent = last ? extent : "";
    this.part(".back").ariaDisabled = first === 0;
    this.part(".forward").ariaDisabled = last === this.rows.length;
  }

  // Every row that the search leaves, in the order shown. The byte-order mark tells spreadsheets that it is UTF-8.
  save() {
    const titles = this.columns.map(({ title, kind }) => title + (KINDS[kind].unit ?? ""));
    const lines = this.rows.map((row) => csvLine(this.columns.map((column) => textOf(column, row))));
    const href = URL.createObjectURL(new Blob(["\ufeff", csvLine(titles), lines.join("")], { type: "text/csv" }));
    element("a", { href, download: `${this.section.id}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

const searchable = (text) => readable(text).toLowerCase();
const readableWords = (text) => text.split(/\s+/).filter(Boolean).map(searchable);
const searchableUrls = [];
const urlHolds = (number, word) => (searchableUrls[number] ??= searchable(urls[number])).includes(word);

function cellHolds({ kind, cells }, row, word) {
  const cell = cells[row];
  if (cell === null) return false;
  if (kind === "diff") return diffText(cell).toLowerCase().includes(word);
  if (Array.isArray(cell)) return cell.some((number) => urlHolds(number, word));
  return kind === "url" ? urlHolds(cell, word) : String(cell).toLowerCase().includes(word);
}

const lists = new Map([...document.querySelectorAll(".list")].map((section) => [section.id, new List(section)]));
const pages = lists.get("pages");
const tileButtons = [...document.querySelectorAll("[data-section]")];
let shownSection = null;

// The chosen section is a step in the browser's history, so Back undoes it.
function showSection(number = null) {
  if (number === shownSection) return;
  shownSection = number;
  const tile = tileButtons[number]?.dataset;
  pages.part(".chosen").hidden = !tile;
  pages.part("h3").textContent = tile?.section ?? "";
  pages.isInSection = (row) => !tile || (tiles[row] >= +tile.first && tiles[row] <= +tile.last);
  pages.search.value = "";
  pages.filter();
}

function goTo(number, target, view = target) {
  history.pushState({ section: number }, "");
  showSection(number);
  target.focus({ preventScroll: true });
  view.scrollIntoView();
}

for (const [number, button] of tileButtons.entries()) button.onclick = () => goTo(number, pages.part("h3"), pages.section);
pages.part(".to-all").onclick = () => goTo(null, pages.part("h2"), pages.section);
pages.part(".to-map").onclick = () => {
  const tile = tileButtons.find((button) => button.dataset.section === pages.part("h3").textContent);
  goTo(null, tile, document.getElementById("sections"));
};
addEventListener("popstate", () => location.hash.startsWith(PAGE_HASH) || showSection(history.state?.section));
// A browser may restore the text of a search box without an input event.
addEventListener("pageshow", () => {
  if (history.state) showSection(history.state.section);
  setTimeout(() => lists.forEach((list) => list.search.value && list.filter()));
});

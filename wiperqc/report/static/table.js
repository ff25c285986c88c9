"use strict";
// Sorts and filters the overview. A cell with `data-value` sorts by that number, largest first.

const table = document.getElementById("results");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];
const names = new Intl.Collator(undefined, { numeric: true });
// macOS stores the names of files with their letters taken apart.
const comparable = (text) => text.normalize("NFC").toLowerCase();

function sortBy(heading) {
  const cells = rows.map((row) => row.cells[heading.cellIndex]);
  const numeric = "value" in cells[0].dataset;
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  const compare = numeric ? (a, b) => a - b : names.compare;
  const keyed = cells.map((cell) => ({ row: cell.parentNode, key: cell.dataset.value ?? cell.textContent }));
  // Blank cells go last in either direction.
  keyed.sort((a, b) => (a.key === "") - (b.key === "") || compare(a.key, b.key) * (descending ? -1 : 1));
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

headings[0].ariaSort = "descending";
for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const words = comparable(target.value).split(/\s+/);
  for (const row of rows) {
    const text = comparable(row.textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
  document.getElementById("no-match").hidden = rows.some((row) => !row.hidden);
});

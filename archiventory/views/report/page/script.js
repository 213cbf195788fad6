"use strict";

const FIRST_LINES = 10;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function sortKey(cell) {
  return "v" in cell.dataset ? Number(cell.dataset.v) : cell.textContent.trim();
}

function compare(a, b) {
  return typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
}

function enliven(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter this table" });
  const more = element("button", { type: "button", className: "more" });
  let showsAll = false;

  function update() {
    const words = filter.value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const row of body.rows) {
      const isMatch = words.every((word) => texts.get(row).includes(word));
      matches += isMatch;
      row.hidden = !isMatch || (!showsAll && matches > FIRST_LINES);
    }
    more.hidden = matches > 0 && matches <= FIRST_LINES;
    more.disabled = matches === 0;
    more.textContent = !matches ? "Nothing matches" : showsAll ? "Show fewer" : `Show all ${matches} lines`;
  }

  for (const heading of table.querySelectorAll("th:has(button)")) {
    // On a narrow screen there are no columns, so a cell shows its own label.
    if (!heading.matches(".text, .formats, .code")) {
      for (const row of rows) row.cells[heading.cellIndex].dataset.label = heading.textContent;
    }
    heading.addEventListener("click", () => {
      const keyOf = (row) => sortKey(row.cells[heading.cellIndex]);
      const isNumber = typeof keyOf(rows[0]) === "number";
      const ascends = heading.ariaSort ? heading.ariaSort === "descending" : !isNumber;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = ascends ? "ascending" : "descending";
      body.append(...[...rows].sort((a, b) => compare(keyOf(a), keyOf(b)) * (ascends ? 1 : -1)));
      update();
    });
  }
  for (const cell of body.querySelectorAll("td.examples")) {
    const toggle = element("button", { type: "button", ariaLabel: "All examples, in full", ariaExpanded: "false" });
    toggle.addEventListener("click", () => (toggle.ariaExpanded = cell.classList.toggle("open")));
    cell.prepend(toggle);
    cell.classList.add("folds");
  }
  filter.addEventListener("input", update);
  more.addEventListener("click", () => {
    showsAll = !showsAll;
    update();
  });
  if (rows.length > 3) table.closest("section").querySelector("h2").after(filter);
  table.parentElement.after(more);
  update();
}

document.querySelectorAll("table.findings").forEach(enliven);

for (const button of document.querySelectorAll("nav button")) {
  button.parentElement.hidden = false;
  button.addEventListener("click", () => {
    for (const other of button.parentElement.children) {
      other.ariaPressed = other === button;
      document.getElementById(other.dataset.scope).hidden = other !== button;
    }
  });
}

for (const link of document.querySelectorAll("a[data-section]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = `section.${link.dataset.section}`;
    (link.closest("article").querySelector(section) ?? document.querySelector(section)).scrollIntoView();
  });
}

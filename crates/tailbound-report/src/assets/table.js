// Sorts, filters and pages the table of variables. Users' text only ever goes into textContent.
(() => {
  "use strict";
  const PAGE = 20;
  const byId = (id) => document.getElementById(id);
  const lines = (id) => byId(id).textContent.split("\n").slice(0, -1);
  const words = lines("words");
  const { plotted, concerns, verdictColumn } = JSON.parse(byId("variables").dataset.layout);
  const rows = lines("rows").map((line, rank) => {
    const [stem, ...cells] = line.split("\t");
    cells[0] = words[stem] + cells[0];
    cells[verdictColumn] = words[cells[verdictColumn]];
    return { rank, cells, name: cells[0].toLowerCase() };
  });
  const headings = [...document.querySelectorAll("#variables thead th")];
  const classes = headings.map((heading) => heading.className);
  let sorted = rows;
  let limit = PAGE;

  function line({ rank, cells }) {
    const row = document.createElement("tr");
    cells.forEach((text, column) => {
      const cell = row.appendChild(document.createElement(column ? "td" : "th"));
      cell.className = column === verdictColumn && rank < concerns ? "attention" : classes[column];
      const isLink = column === 0 && rank < plotted;
      const holder = isLink ? cell.appendChild(document.createElement("a")) : cell;
      if (isLink) holder.href = `#section-${rank + 1}`;
      holder.textContent = text;
    });
    return row;
  }

  function show() {
    const part = byId("name").value.trim().toLowerCase();
    const verdict = byId("verdict").value;
    const fits = (row) =>
      verdict === "*" ? row.rank < concerns : !verdict || row.cells[verdictColumn] === verdict;
    const found = sorted.filter((row) => row.name.includes(part) && fits(row));
    const shown = found.slice(0, limit);
    document.querySelector("#variables tbody").replaceChildren(...shown.map(line));
    byId("count").value = found.length ? `Showing ${shown.length} of ${found.length}` : "No variable matches";
    byId("more").hidden = shown.length === found.length;
    byId("reset").hidden = sorted === rows;
  }

  // The first number of a cell such as "1.2 to 3.4" or ">10". A cell without one is NaN.
  function number(text) {
    const [found] = text.match(/-?(inf|[\d.]+(e-?\d+)?)/) ?? [""];
    if (text === "met") return 0;
    if (text === "no limit") return Infinity;
    return parseFloat(found.replace("inf", "Infinity")) * (text.startsWith(">") ? 1.001 : 1);
  }

  function sortBy(column) {
    const sign = headings[column]?.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    sorted = rows;
    if (column !== undefined) {
      headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
      const texts = rows.map((row) => row.cells[column]);
      const numbers = texts.map(number);
      const { compare } = new Intl.Collator("en", { numeric: true });
      const isText = column === 0 || numbers.every(Number.isNaN);
      // Undefined values stay last in both directions.
      const order = isText
        ? (a, b) => sign * compare(texts[a], texts[b])
        : (a, b) => isNaN(numbers[a]) - isNaN(numbers[b]) || sign * (numbers[a] - numbers[b]) || 0;
      sorted = [...rows].sort((a, b) => order(a.rank, b.rank));
    }
    show();
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.textContent = heading.textContent;
    button.onclick = () => sortBy(column);
    heading.replaceChildren(button);
  });
  if (concerns) byId("verdict").add(new Option(`needs attention (${Math.min(concerns, rows.length)})`, "*"));
  const counts = new Map();
  for (const { cells } of rows) counts.set(cells[verdictColumn], (counts.get(cells[verdictColumn]) ?? 0) + 1);
  counts.forEach((count, verdict) => byId("verdict").add(new Option(`${verdict} (${count})`, verdict)));
  byId("name").oninput = byId("verdict").onchange = () => { limit = PAGE; show(); };
  byId("more").onclick = () => { limit += Math.min(4 * limit, 2000); show(); };
  byId("reset").onclick = () => sortBy(undefined);
  document.querySelectorAll(".controls").forEach((controls) => controls.removeAttribute("style"));
  show();
})();

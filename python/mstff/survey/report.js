"use strict";
const body = document.querySelector("tbody");

// A cell sorts by its number where it has one, else by its text. Empty cells go last.
function keyOf(cell) {
  const key = cell.dataset.key ?? cell.textContent;
  return key === "" ? null : "key" in cell.dataset && !isNaN(key) ? Number(key) : key;
}

function compare(a, b, sign) {
  if (a === null || b === null) return (a === null) - (b === null);
  return sign * (typeof a === "number" ? a - b : a.localeCompare(b));
}

for (const button of document.querySelectorAll("th button")) {
  const header = button.parentElement;
  header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    document.querySelector("[aria-sort]").removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...body.rows].map((row) => [keyOf(row.cells[header.cellIndex]), row]);
    rows.sort((a, b) => compare(a[0], b[0], sign));
    body.replaceChildren(...rows.map((pair) => pair[1]));
  });
}

document.querySelector("#filter")?.addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const row of body.rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
});

document.querySelector("#picture")?.addEventListener("mousemove", (event) => {
  const [low, high, unit, start, stop] = JSON.parse(event.currentTarget.dataset.spans);
  const box = event.currentTarget.getBoundingClientRect();
  const at = (from, to, share) =>
    (from + (to - from) * share).toFixed(Math.max(0, Math.ceil(3 - Math.log10(to - from))));
  const frequency = at(low, high, (event.clientX - box.left) / box.width);
  const time = at(start, stop, (event.clientY - box.top) / box.height);
  document.querySelector("#readout").textContent = `${frequency} ${unit}, ${time} s`;
});

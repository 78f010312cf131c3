// On a narrow screen a row becomes a card, in which each cell needs its column's heading.

function labelCells(table) {
  const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
  for (const cell of table.querySelectorAll("tbody td, tfoot td")) {
    cell.dataset.label = headings[cell.cellIndex] ?? "";
  }
  table.classList.add("stacks");
  return table;
}

// A table that is still too wide scrolls, and the keyboard must be able to reach it then.
const SCROLLERS = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});

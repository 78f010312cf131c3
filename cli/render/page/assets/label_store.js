// The labels, as the browser keeps them.
//
// Pages opened from files may all share one storage, so each key starts with the sample's digest.
// Each cell has a key of its own, so two tabs never write over each other's rows.

const sheet = JSON.parse(document.getElementById("data").textContent);
const PREFIX = `evalledger-labels/${document.documentElement.dataset.sample}/`;
const PASSED = "expected.passed";
const SCORE = "expected.score";
const SKIPPED = "skipped";
const LAST_SAVED = "last saved";

const kept = new Map();
// What storage refused. It is tried again at each write, and is lost with the tab.
const notKept = new Map();

function readStorage() {
  try {
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(PREFIX)) kept.set(key, localStorage.getItem(key));
    }
  } catch {
    // The first write fails too, and the page then says so.
  }
}

function write(name, value) {
  notKept.set(PREFIX + name, value);
  for (const [key, waiting] of notKept) {
    try {
      localStorage.setItem(key, waiting);
    } catch {
      return;
    }
    kept.set(key, waiting);
    notKept.delete(key);
  }
}

// After storage was emptied under this tab, its next write puts back all that it knows.
function doubtStorage() {
  for (const [key, value] of kept) {
    if (!notKept.has(key)) notKept.set(key, value);
  }
}

function read(name) {
  return notKept.get(PREFIX + name) ?? kept.get(PREFIX + name);
}

function cell(row, column) {
  return read(`${row.id}/${column}`) ?? row.carried[column] ?? "";
}

function setCell(row, column, value) {
  if (cell(row, column) !== value) write(`${row.id}/${column}`, value);
}

function labelCells(row) {
  return sheet.columns.map(column => cell(row, column));
}

// "yes", "no" or "". As in `decide.labels`, the assertions can stand in for the whole.
function verdict(row) {
  const parts = sheet.assertionColumns.map(column => cell(row, column));
  if (cell(row, PASSED)) return cell(row, PASSED);
  if (parts.includes("no")) return "no";
  return parts.length && !parts.includes("") ? "yes" : "";
}

// A correction needs a verdict. A calibration takes any part of a label.
function isLabelled(row) {
  if (sheet.byCase) return Boolean(verdict(row));
  return [PASSED, SCORE, ...sheet.assertionColumns].some(column => cell(row, column));
}

function isSkipped(row) {
  return Boolean(cell(row, SKIPPED)) && !isLabelled(row);
}

function overrulesCarried(row) {
  return PASSED in row.carried && verdict(row) !== row.carried[PASSED];
}

function failsThoughAllHold(row) {
  const parts = sheet.assertionColumns.map(column => cell(row, column));
  return cell(row, PASSED) === "no" && parts.length > 0 && parts.every(part => part === "yes");
}

function markSaved(row) {
  setCell(row, LAST_SAVED, JSON.stringify(labelCells(row)));
}

function isUnsaved(row) {
  const saved = cell(row, LAST_SAVED);
  if (saved) return saved !== JSON.stringify(labelCells(row));
  return labelCells(row).some(Boolean);
}

// Draws one answer, its label and the progress. Users' text is only ever set as textContent.

const byId = id => document.getElementById(id);
const assertionGroups = [...document.querySelectorAll(".assertion")];
const TEXT_BOXES = { score: SCORE, feedback: "feedback", tags: "tags" };
const VERDICT_WORDS = { yes: "pass", no: "fail" };

// Rows with carried labels come first, so that Back finds the answer that was just labelled.
const rows = [
  ...sheet.rows.filter(row => PASSED in row.carried),
  ...sheet.rows.filter(row => !(PASSED in row.carried)),
];
let position = 0;
const current = () => rows[position];

const number = count => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function say(text) {
  byId("said").textContent = text;
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text, ...properties });
}

function drawAnswer() {
  const row = current();
  byId("fields").replaceChildren();
  for (const [name, text] of row.fields) {
    const value = element("p", text, { className: "prose", dir: "auto" });
    byId("fields").append(element("h3", name || "(no name)"), value);
  }
  for (const part of ["context", "instructions"]) {
    byId(part).hidden = !row[part];
    byId(part).querySelector("p").textContent = row[part];
  }
  byId("answer").textContent = row.answer;
  assertionGroups.forEach((group, index) => {
    group.querySelector("p").textContent = row.assertions[index];
  });
}

function drawTextBoxes() {
  for (const [id, column] of Object.entries(TEXT_BOXES)) {
    byId(id).value = cell(current(), column);
  }
  markScore(true);
}

function markScore(isValid) {
  byId("score").setAttribute("aria-invalid", !isValid);
  byId("bad-score").hidden = isValid;
}

function stateOf(row) {
  if (verdict(row)) return VERDICT_WORDS[verdict(row)];
  if (isLabelled(row)) return "labelled in part";
  return isSkipped(row) ? "skipped" : "unlabelled";
}

function drawLabel() {
  const row = current();
  let state = stateOf(row);
  if (overrulesCarried(row)) state += `, but carried over as ${VERDICT_WORDS[row.carried[PASSED]]}`;
  else if (PASSED in row.carried) state += ", carried over";
  byId("position").textContent = `Answer ${number(position + 1)} of ${number(rows.length)}: ${state}`;
  byId("pass").setAttribute("aria-pressed", verdict(row) === "yes");
  byId("fail").setAttribute("aria-pressed", verdict(row) === "no");
  assertionGroups.forEach((group, index) => {
    const marked = cell(row, sheet.assertionColumns[index]);
    for (const button of group.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === marked);
    }
  });
}

function drawProgress() {
  const labelled = rows.filter(isLabelled).length;
  const skipped = rows.filter(isSkipped).length;
  let count = `${number(labelled)} of ${number(rows.length)} labelled`;
  if (skipped) count += `, ${number(skipped)} skipped`;
  byId("count").textContent = count;
  byId("progress").value = labelled;
  byId("save-labelled").hidden = sheet.byCase || labelled === 0 || labelled === rows.length;

  const unsaved = rows.filter(isUnsaved).length;
  byId("unsaved").className = unsaved ? "warn" : "";
  const waiting = `${number(unsaved)} not saved to a CSV`;
  byId("unsaved").textContent = unsaved ? waiting : "No unsaved labels";
  byId("not-kept").hidden = notKept.size === 0;

  listAnswers("overruled", overrulesCarried,
    "This browser's label is not the one carried over from the last run, and is the one that " +
    "will be saved,");
  listAnswers("at-odds", failsThoughAllHold,
    "The label is a fail, though every assertion is marked yes,");
}

// A notice that names the answers that it is true of, and is hidden if there are none.
function listAnswers(id, isTrueOf, words) {
  const places = rows.flatMap((row, index) => (isTrueOf(row) ? [index + 1] : []));
  byId(id).hidden = places.length === 0;
  byId(id).textContent = `${words} for ${counted(places.length, "answer")}: ${places.join(", ")}.`;
}

function redraw() {
  drawLabel();
  drawProgress();
}

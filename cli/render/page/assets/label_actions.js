// What the keys and the buttons do.

const BOX_KEYS = { r: "score", e: "feedback", t: "tags" };

// Off any button, so that Space scrolls the answer and does not label it.
function focusAnswer() {
  byId("position").focus({ preventScroll: true });
}

function goTo(index) {
  position = index;
  // The address keeps the place across a reload, for each tab by itself.
  history.replaceState(null, "", `#${position + 1}`);
  drawAnswer();
  drawTextBoxes();
  redraw();
  focusAnswer();
  window.scrollTo(0, 0);
}

// The first one from `start`, going round. Skipped ones wait for all the others. -1 if none.
function firstUnlabelled(start) {
  const order = rows.map((_, step) => (start + step) % rows.length);
  const open = order.filter(index => !isLabelled(rows[index]));
  return open.find(index => !isSkipped(rows[index])) ?? open[0] ?? -1;
}

function goToUnlabelled(done = "") {
  const found = firstUnlabelled(position + 1);
  goTo(found < 0 ? position : found);
  const progress = found < 0 ? "All are labelled. Save the CSV" : byId("count").textContent;
  say(`${done} ${progress}.`.trim());
}

function step(by) {
  if (!rows[position + by]) return say(`This is the ${by < 0 ? "first" : "last"} answer.`);
  goTo(position + by);
  say("");
}

function giveVerdict(value) {
  const row = current();
  if (value === "yes" && sheet.assertionColumns.some(column => cell(row, column) === "no")) {
    return say("It cannot pass while an assertion is marked no.");
  }
  if (!byId("bad-score").hidden) {
    byId("score").focus();
    return say("Correct the score first, or delete it.");
  }
  setCell(row, PASSED, value);
  goToUnlabelled(`Answer ${number(position + 1)}: ${VERDICT_WORDS[value]}.`);
}

function markAssertion(index, value) {
  const row = current();
  setCell(row, sheet.assertionColumns[index], value);
  const takesPassBack = value === "no" && cell(row, PASSED) === "yes";
  if (takesPassBack) setCell(row, PASSED, "");
  redraw();
  const name = assertionGroups[index].querySelector("bdi").textContent;
  say(`${name}: ${value || "blank"}.${takesPassBack ? " The answer no longer passes." : ""}`);
}

function cycleAssertion(index) {
  const marked = cell(current(), sheet.assertionColumns[index]);
  markAssertion(index, { "": "yes", yes: "no", no: "" }[marked]);
}

function skip() {
  setCell(current(), SKIPPED, "yes");
  const outcome = isLabelled(current()) ? "keeps its label" : "is skipped";
  goToUnlabelled(`Answer ${number(position + 1)} ${outcome}.`);
}

// Feedback and tags stay, since one stray key should not cost what was typed.
function clearLabel() {
  for (const column of [PASSED, SCORE, SKIPPED, ...sheet.assertionColumns]) {
    setCell(current(), column, "");
  }
  drawTextBoxes();
  redraw();
  say(`Answer ${number(position + 1)} is cleared. ${byId("count").textContent}.`);
}

function save(wanted) {
  readStorage();
  const saved = sheet.rows.filter(wanted);
  download(saved);
  saved.forEach(markSaved);
  redraw();
  const blank = saved.filter(row => !isLabelled(row)).length;
  const setting = sheet.byCase ? "decide.labels" : "calibrate.labels";
  let next = `Move it beside the experiment, and name it in ${setting}.`;
  if (blank) next = `It cannot be used yet, with ${counted(blank, "row")} unlabelled.`;
  say(`Sent ${sheet.csvName} to your downloads. ${next}`);
}

// With a point, whichever mark was typed. Null if it is not a score.
function scoreIn(typed) {
  const text = typed.trim().replace(",", ".");
  if (text === "") return "";
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text) || Number(text) > 1) return null;
  return String(Number(Number(text).toFixed(6)));
}

function takeTyped(id) {
  let value = byId(id).value;
  if (id === "score") {
    value = scoreIn(value);
    markScore(value !== null);
  }
  setCell(current(), TEXT_BOXES[id], value ?? "");
  redraw();
}

const ACTIONS = {
  pass: () => giveVerdict("yes"),
  fail: () => giveVerdict("no"),
  skip,
  clear: clearLabel,
  back: () => step(-1),
  next: () => step(1),
  unlabelled: () => goToUnlabelled(),
  save: () => save(() => true),
  "save-labelled": () => save(isLabelled),
};

// A layout with other letters, or with digits that need Shift, has the keys in their US places.
function keyOf(event) {
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const byPlace = event.code.startsWith("Digit") || /^[^\x00-\x7f]$/.test(event.key);
  const key = place && byPlace ? place : event.key;
  return key.length === 1 ? key.toLowerCase() : key;
}

function actionFor(key) {
  const button = [...document.querySelectorAll("[data-key]")].find(each => each.dataset.key === key);
  if (button) return ACTIONS[button.id];
  if (key in BOX_KEYS) return () => byId(BOX_KEYS[key]).focus();
  if (/^[1-9]$/.test(key) && assertionGroups[key - 1]) return () => cycleAssertion(key - 1);
  return null;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.id in TEXT_BOXES) {
    const leaves = event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"));
    if (leaves) focusAnswer();
    return;
  }
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const action = byId("shortcuts").checked && actionFor(keyOf(event));
  if (!action) return;
  event.preventDefault();
  // Only the arrows may be held, since they change nothing.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}

function onStorage(event) {
  if (event.key !== null && !event.key.startsWith(PREFIX)) return;
  if (event.newValue === null) doubtStorage();
  else kept.set(event.key, event.newValue);
  if (event.key?.startsWith(PREFIX + current().id)) drawTextBoxes();
  redrawSoon();
}

// A save in another tab comes as one event for each row.
let redrawing = 0;
function redrawSoon() {
  clearTimeout(redrawing);
  redrawing = setTimeout(redraw);
}

for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).addEventListener("click", event => {
    // The second click of a double click would label an answer that nobody has read.
    const labelsAgain = event.detail > 1 && ["pass", "fail"].includes(id);
    if (labelsAgain) focusAnswer();
    else action();
  });
}
assertionGroups.forEach((group, index) => {
  for (const button of group.querySelectorAll("button")) {
    const isPressed = () => button.getAttribute("aria-pressed") === "true";
    button.addEventListener("click", () => markAssertion(index, isPressed() ? "" : button.value));
  }
});
for (const id of Object.keys(TEXT_BOXES)) byId(id).addEventListener("input", () => takeTyped(id));
byId("shortcuts").addEventListener("change", event => write("keys", `${event.target.checked}`));
document.addEventListener("keydown", onKey);
window.addEventListener("storage", onStorage);
window.addEventListener("beforeunload", event => {
  if (notKept.size && rows.some(isUnsaved)) event.preventDefault();
});

readStorage();
// So that a browser which keeps nothing is known before any work is done.
write("opened", "yes");
byId("shortcuts").checked = read("keys") !== "false";
const asked = Number(location.hash.slice(1)) - 1;
goTo(rows[asked] ? asked : Math.max(firstUnlabelled(0), 0));

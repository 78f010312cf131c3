// Which items a view shows, and how many each choice of a filter would leave.
//
// A mark is one arm under one grader. The filters on marks must all fit the same one, so that an
// arm, a grader and "failed" mean that this arm failed this grader. Other filters are on groups.

const MARK_FILTERS = ["arm", "grader", "result", "cause", "versus", "since"];

const valuesOf = (mark, name) => [mark[name]].flat();

function markFits(mark, view) {
  if (mark.result.includes("skipped") && !view.result) return false;
  return MARK_FILTERS.every((name) => !view[name] || valuesOf(mark, name).includes(view[name]));
}

function passingMarks(items, view) {
  if (!MARK_FILTERS.some((name) => view[name])) return items;
  const fits = DATA.marks.map((mark) => markFits(mark, view));
  return items.filter((item) => item.marks.some((number) => fits[number]));
}

function passingGroups(items, view, ignored = null) {
  let passing = items;
  for (const { name } of DATA.setup.filters) {
    if (!view[name] || name === ignored || MARK_FILTERS.includes(name)) continue;
    passing = passing.filter((item) => item.groups?.[name]?.includes(view[name]));
  }
  return passing;
}

// A space also finds a line break, and the underscore in a cause such as max_steps.
function searchPattern(view) {
  const query = (view.q ?? "").trim();
  if (!query) return null;
  const literal = query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(literal.replace(/\s+/g, "[\\s_]+"), "iu");
}

function resultHas(pattern, [, result, note, votes, checks = []]) {
  const isCause = (word) => toneOf(word) === "warn" && pattern.test(word);
  return (
    pattern.test(note) ||
    isCause(result) ||
    votes.some(([, , verdict, , reason]) => pattern.test(reason) || isCause(verdict)) ||
    checks.some((check) => pattern.test(check[0]) || resultHas(pattern, check))
  );
}

function answerHas(pattern, answer, view) {
  const isChosen = ([grader]) => !view.grader || grader === view.grader;
  return (
    pattern.test(answer.text) ||
    pattern.test(answer.note) ||
    pattern.test(answer.state ?? "") ||
    answer.results.some((result) => isChosen(result) && resultHas(pattern, result))
  );
}

// With an arm or a grader chosen, what the others said is not searched.
function itemHas(pattern, item, view) {
  const isChosen = (arm) => !view.arm || arm === view.arm;
  const inAnswer = (answer) => answerHas(pattern, answer, view);
  const inCall = ([, lines]) => lines.some(([, text]) => pattern.test(text));
  return (
    pattern.test(item.id) ||
    item.fields.some(([, value]) => pattern.test(value)) ||
    item.answers.some((answer) => isChosen(answer.arm) && inAnswer(answer)) ||
    item.earlier?.answers.some(([arm, answers]) => isChosen(arm) && answers.some(inAnswer)) ||
    item.transcripts?.some(({ arm, calls }) => isChosen(arm) && calls.some(inCall))
  );
}

// The counts ask for each arm and grader in turn, so the last search keeps what it has found.
let lastSearch = { query: null, found: new Map() };

function passingSearch(view) {
  const pattern = searchPattern(view);
  if (!pattern) return DATA.items;
  if (lastSearch.query !== view.q) lastSearch = { query: view.q, found: new Map() };
  const scope = JSON.stringify([view.arm, view.grader]);
  if (!lastSearch.found.has(scope)) {
    const among = view.arm || view.grader ? passingSearch({ q: view.q }) : DATA.items;
    lastSearch.found.set(scope, among.filter((item) => itemHas(pattern, item, view)));
  }
  return lastSearch.found.get(scope);
}

const passingAll = (view) => passingMarks(passingGroups(passingSearch(view), view), view);

function matchingItems(view) {
  const items = passingAll(view);
  return view.sort === "cost" ? [...items].sort((a, b) => b.committed - a.committed) : items;
}

// By value, the items that choosing it would leave, with the other filters as they are.
function countsFor({ name, values }, view) {
  if (MARK_FILTERS.includes(name)) {
    const countWith = (value) => passingAll({ ...view, [name]: value }).length;
    return new Map(values.map((value) => [value, countWith(value)]));
  }
  const counts = new Map(values.map((value) => [value, 0]));
  for (const item of passingMarks(passingGroups(passingSearch(view), view, name), view)) {
    for (const value of item.groups?.[name] ?? []) counts.set(value, counts.get(value) + 1);
  }
  return counts;
}

// Under the view's arm and grader, the words that the list tags an item with.
function flagsOf(item, view) {
  const scope = { arm: view.arm, grader: view.grader };
  const marks = item.marks.map((number) => DATA.marks[number]);
  const inScope = marks.filter((mark) => markFits(mark, scope));
  const words = inScope.flatMap((mark) => [...mark.since, ...mark.versus, ...mark.result]);
  const flags = ["regressed", "improved", "worse", "better", "uneven_repeats", "failed", "ungraded"];
  return flags.filter((flag) => words.includes(flag));
}

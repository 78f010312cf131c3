// The browser of cases: it draws the view, and turns what the reader does into the next one.

const LIST_STEPS = new Map([
  ["ArrowDown", 1], ["j", 1], ["ArrowUp", -1], ["k", -1],
  ["PageDown", 10], ["PageUp", -10], ["End", Infinity], ["Home", -Infinity],
]);

// Each carries the view with it, so that a jump, a reload and Back all keep the filters.
const SECTION_LINKS = [...document.querySelectorAll("nav a")].map((link) => [link, link.hash.slice(1)]);

const shown = { view: {}, items: null, place: -1 };

function show(view, unknown = []) {
  shown.view = view;
  shown.items = matchingItems(view);
  drawControls(view);
  const all = formatCount(DATA.items.length);
  byId("count").textContent = `${formatCount(shown.items.length)} of ${all}`;
  showOpenItem(unknown);
}

function showOpenItem(unknown = []) {
  const { view, items } = shown;
  const { lists } = DATA.setup;
  const asked = DATA.items.find((item) => item.id === view.case);
  const item = asked ?? items[0];
  shown.place = items.indexOf(item);
  drawList(items, shown.place, view);
  drawCase(item, view);
  setUsable(byId("before"), shown.place > 0);
  setUsable(byId("after"), shown.place < items.length - 1);
  for (const [link, section] of SECTION_LINKS) link.href = fragmentOf(view, section);

  const lacking = view.case && !asked ? [...unknown, `${lists} "${view.case}"`] : unknown;
  const notes = lacking.map((what) => `This report has no ${what}.`);
  if (!items.length) notes.push(`No ${lists} matches.`);
  else if (shown.place < 0) notes.push(`The open ${lists} does not match the filters.`);
  byId("notice").textContent = notes.join(" ");
}

// The URL always names the open item, so that it opens the same one for whoever gets it.
function withOpenItem() {
  return { ...shown.view, case: shown.items[shown.place]?.id ?? shown.view.case };
}

function refilter(changes, streak = null) {
  show({ ...shown.view, ...changes, case: "", attempt: "" });
  remember(withOpenItem(), streak);
}

function relayOut(changes) {
  show({ ...shown.view, ...changes });
  remember(withOpenItem());
}

function openPlace(place, streak = null) {
  const item = shown.items[Math.max(0, Math.min(place, shown.items.length - 1))];
  if (!item) return;
  shown.view = { ...shown.view, case: item.id, attempt: "" };
  showOpenItem();
  remember(shown.view, streak);
}

function clearFilters() {
  show({});
  remember({});
}

function goTo(element, block = "start") {
  element.scrollIntoView({ block });
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// On a narrow screen the filters and the list would fill it, and hide the case that was asked for.
function goToCases() {
  const attempt = document.querySelector("#case [aria-current]");
  if (attempt) {
    // Their buttons would otherwise come after the scroll, and push the attempt down.
    document.querySelectorAll("#case .fold > .prose").forEach(markIfLong);
    return goTo(attempt, "center");
  }
  const isStacked = byId("case").offsetTop > byId("listing").offsetTop;
  byId(shown.view.case && isStacked ? "case" : "cases").scrollIntoView();
  byId(shown.view.case ? "case-name" : "list").focus({ preventScroll: true });
}

// An address has a state once it has been visited, and then keeps its own place on the page.
function followAddress() {
  const isNew = history.state === null;
  endStreak();
  restorePlace();
  const { view, unknown } = viewIn(location.hash);
  show(view, unknown);
  if (!isView(location.hash) || !isNew) return;
  const section = sectionIn(location.hash);
  if (section) goTo(section);
  else goToCases();
}

function followLink(event) {
  const fragment = event.target.closest("a")?.getAttribute("href") ?? "";
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!isView(fragment) || opensElsewhere) return;
  event.preventDefault();
  const section = sectionIn(fragment);
  if (section) {
    remember(withOpenItem(), null, section.id);
    return goTo(section);
  }
  const { view, unknown } = viewIn(fragment);
  show(view, unknown);
  remember(withOpenItem());
  goToCases();
}

function stepInList(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter") byId("case-name").focus();
  if (!LIST_STEPS.has(event.key)) return;
  event.preventDefault();
  openPlace(shown.place + LIST_STEPS.get(event.key), "stepping");
}

function focusSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input, select")) return;
  event.preventDefault();
  byId("search").focus();
}

function onPress(id, action) {
  byId(id).onclick = () => {
    if (byId(id).getAttribute("aria-disabled") !== "true") action();
  };
}

function startBrowser() {
  readData();
  buildControls(refilter, relayOut);
  byId("search").oninput = () => refilter({ q: byId("search").value }, "typing");
  byId("search").onchange = endStreak;
  byId("list").onkeydown = stepInList;
  byId("list").onclick = (event) => {
    const option = event.target.closest("[role=option]");
    if (option) openPlace(Number(option.dataset.place));
  };
  onPress("clear", clearFilters);
  onPress("previous", () => openPlace(firstOnPage(shown.place) - PAGE));
  onPress("next", () => openPlace(firstOnPage(shown.place) + PAGE));
  onPress("before", () => openPlace(shown.place - 1));
  onPress("after", () => openPlace(shown.place + 1));
  document.addEventListener("keydown", focusSearch);
  document.addEventListener("click", followLink);
  window.addEventListener("popstate", followAddress);
  followAddress();
}

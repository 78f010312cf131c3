// A view is the filters, the search, the order and the open case. It lives in the URL's fragment.

const OTHER_KEYS = ["q", "sort", "beside", "case", "attempt"];

const isView = (fragment) => fragment.includes("=");

// A link may come from another report, so it can ask for what this one lacks.
function viewIn(fragment) {
  const view = {};
  const unknown = [];
  if (!isView(fragment)) return { view, unknown };
  for (const [key, value] of new URLSearchParams(fragment.slice(1))) {
    if (key === "section") continue;
    if (OTHER_KEYS.includes(key) || filterNamed(key)?.values.includes(value)) view[key] = value;
    else unknown.push(`${key} "${value}"`);
  }
  return { view, unknown };
}

// The part of the page that an address names beside its view, if any.
const sectionIn = (fragment) => byId(new URLSearchParams(fragment.slice(1)).get("section"));

function fragmentOf(view, section = "cases") {
  const keys = [...DATA.setup.filters.map((filter) => filter.name), ...OTHER_KEYS];
  const given = keys.filter((key) => view[key]);
  const pairs = given.map((key) => `${encodeURIComponent(key)}=${encodeURIComponent(view[key])}`);
  if (!pairs.length) return `#${section}`;
  if (section !== "cases") pairs.push(`section=${section}`);
  return `#${pairs.join("&")}`;
}

// A streak, such as typing or holding an arrow key, is one step for Back.
let lastStreak = null;

function remember(view, streak = null, section = "cases") {
  const fragment = fragmentOf(view, section);
  if (fragment === location.hash) return;
  if (streak && streak === lastStreak) {
    history.replaceState({}, "", fragment);
  } else {
    history.replaceState({ top: scrollY }, "");
    history.pushState({}, "", fragment);
  }
  lastStreak = streak;
}

// Left to itself, Back to an address such as #cases goes to that section, not where the reader was.
function restorePlace() {
  const top = history.state?.top;
  if (top !== undefined) requestAnimationFrame(() => scrollTo(0, top));
  history.replaceState({}, "");
}

function endStreak() {
  lastStreak = null;
}

// The list of items that match, a page at a time.

const PAGE = 100;
const QUESTION_FIELD = /^(question|input|prompt|instruction|message)$/i;

function preview(item) {
  if (DATA.setup.lists === "call") {
    const [[, lines]] = callsOf(item);
    const sent = lines.findLast(([, , style]) => style === "sent");
    return sent ? sent[1] : lines[0].slice(0, 2).join(" ");
  }
  const fields = item.fields.filter(([, value]) => value && value !== item.id);
  const question = fields.find(([name]) => QUESTION_FIELD.test(name)) ?? fields[0];
  return question?.[1] ?? "";
}

function optionNode(item, place, view) {
  const start = make("small", "", preview(item).slice(0, 80));
  start.dir = "auto";
  const showsCost = view.sort === "cost" || DATA.setup.lists === "call";
  const option = make("div", "",
    make("b", "", isolated(item.title ?? item.id)),
    start,
    make("p", "facts", showsCost && make("span", "", item.cost), flagsOf(item, view).map(tag)));
  option.id = `option-${place}`;
  option.dataset.place = place;
  option.setAttribute("role", "option");
  return option;
}

const firstOnPage = (place) => Math.max(0, place - (place % PAGE));

// What the options in the list were made from. A step within a page only moves the selection.
let listed = { items: null, first: 0 };

// `place` is -1 if the open item is not among them.
function drawList(items, place, view) {
  const list = byId("list");
  const first = firstOnPage(place);
  const onPage = items.slice(first, first + PAGE);
  if (listed.items !== items || listed.first !== first) {
    list.replaceChildren(...onPage.map((item, offset) => optionNode(item, first + offset, view)));
    listed = { items, first };
  }
  byId("listing").hidden = !items.length;
  for (const option of list.children) {
    option.setAttribute("aria-selected", option.id === `option-${place}`);
  }
  list.removeAttribute("aria-activedescendant");
  if (place >= 0) keepInView(list, byId(`option-${place}`));

  byId("page").textContent = `${formatCount(first + 1)} to ${formatCount(first + onPage.length)}`;
  byId("pager").hidden = items.length <= PAGE;
  setUsable(byId("previous"), first > 0);
  setUsable(byId("next"), first + PAGE < items.length);
}

// scrollIntoView would move the whole page too.
function keepInView(list, option) {
  const lowest = option.offsetTop + option.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), option.offsetTop);
  list.setAttribute("aria-activedescendant", option.id);
}

// A button that was disabled outright would drop the keyboard's focus.
function setUsable(button, isUsable) {
  button.setAttribute("aria-disabled", !isUsable);
}

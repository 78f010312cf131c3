// The controls above the list. Each choice of a filter says how many items it would leave.

const OPTION_NAMES = new Map([
  ["win", "won before the panel"],
  ["loss", "lost before the panel"],
  ["tie", "tied before the panel"],
  ["both_bad", "both bad before the panel"],
  ["different", "different on any repeat"],
]);
const SELECTS = new Map();

function optionName(filter, value) {
  const isOurWord = ["result", "cause", "versus", "since"].includes(filter.name);
  return isOurWord ? (OPTION_NAMES.get(value) ?? inWords(value)) : value;
}

function addSelect(key, label, options, onChange) {
  const select = make("select", "", options.map(([value, text]) => new Option(text, value)));
  select.name = key;
  select.onchange = () => onChange({ [key]: select.value });
  SELECTS.set(key, select);
  byId("filters").append(make("label", "", make("small", "", label), select));
}

function buildControls(onFilter, onLayout) {
  const { filters, against, arms } = DATA.setup;
  for (const { name, label, values } of filters) {
    addSelect(name, label, [["", "any"], ...values.map((value) => [value, value])], onFilter);
  }
  addSelect("sort", "Order", [["", "as listed"], ["cost", "dearest first"]], onFilter);
  if (against && arms.length > 1) {
    addSelect("beside", "Show beside", [["earlier", against], ["arms", "the other arms"]], onLayout);
  }
}

function drawControls(view) {
  if (byId("search").value !== (view.q ?? "")) byId("search").value = view.q ?? "";
  for (const filter of DATA.setup.filters) {
    const select = SELECTS.get(filter.name);
    const counts = countsFor(filter, view);
    for (const option of [...select.options].slice(1)) {
      const count = formatCount(counts.get(option.value));
      option.text = `${optionName(filter, option.value)} (${count})`;
    }
    select.value = view[filter.name] ?? "";
    select.classList.toggle("chosen", select.value !== "");
  }
  SELECTS.get("sort").value = view.sort === "cost" ? "cost" : "";
  if (SELECTS.has("beside")) SELECTS.get("beside").value = besideIn(view);
}

// One who asks what is worse than the baseline wants to see the baseline.
function besideIn(view) {
  if (["earlier", "arms"].includes(view.beside)) return view.beside;
  return view.versus && !view.since ? "arms" : "earlier";
}

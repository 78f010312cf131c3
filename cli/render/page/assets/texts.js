// Users' texts: prose or code, folded when long, and with what was searched for marked.

const FENCED_CODE = /(^[ \t]*```[^]*?(?:\n[ \t]*```|(?![^])))/m;

function isJson(text) {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// Splitting leaves the code at the odd places.
function proseAndCode(text) {
  if (isJson(text)) return [make("code", "", text)];
  return text.split(FENCED_CODE).map((part, place) => (place % 2 ? make("code", "", part) : part));
}

function textNode(text, className = "") {
  const body = make("div", `prose ${className}`, proseAndCode(text));
  return foldable(make("div", "fold", body));
}

// A fold has a button only while its text is too long for it, which depends on its width.
const FOLDS = new ResizeObserver((entries) => {
  for (const { target: body } of entries) {
    if (!body.isConnected) FOLDS.unobserve(body);
    markIfLong(body);
  }
});

function markIfLong(body) {
  body.parentElement.classList.toggle("long", body.scrollHeight > foldedHeight(body) + 1);
}

function foldedHeight(body) {
  return parseFloat(getComputedStyle(body).getPropertyValue("--folded"));
}

function foldable(fold) {
  const button = make("button", "");
  button.type = "button";
  button.onclick = () => {
    setOpen(fold, !fold.classList.contains("open"));
    button.focus({ preventScroll: true });
    if (!fold.classList.contains("open")) fold.scrollIntoView({ block: "nearest" });
  };
  fold.append(button);
  setOpen(fold, false);
  FOLDS.observe(fold.firstElementChild);
  return fold;
}

function setOpen(fold, isOpen) {
  const button = fold.lastElementChild;
  fold.classList.toggle("open", isOpen);
  button.textContent = isOpen ? "Show less" : "Show all";
  button.setAttribute("aria-expanded", isOpen);
}

// Opens whatever hides a match. The marks are ranges, so the text itself is not touched.
function markMatches(root, pattern) {
  const ranges = [];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const holders = new Set();
  while (pattern && texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("button, summary, table")) continue;
    for (const match of text.data.matchAll(new RegExp(pattern, "giu"))) {
      const range = new Range();
      range.setStart(text, match.index);
      range.setEnd(text, match.index + match[0].length);
      ranges.push(range);
      holders.add(text.parentElement);
    }
  }
  holders.forEach(reveal);
  if (!CSS.highlights) return;
  const highlight = new Highlight();
  for (const range of ranges) highlight.add(range);
  CSS.highlights.set("found", highlight);
}

function reveal(element) {
  for (let holder = element; holder; holder = holder.parentElement) {
    if (holder.matches("details")) holder.open = true;
    if (holder.matches(".fold")) setOpen(holder, true);
  }
}

// What was sent and paid for: a case's images, its transcripts and its attempts.

function imageNode(digest, name) {
  if (!DATA.images.has(digest)) return `${name} (left out, to keep this page small)`;
  const image = make("img", "");
  image.src = DATA.images.get(digest);
  image.alt = name;
  const button = make("button", "zoom", image);
  button.type = "button";
  button.title = "Show it at full size";
  button.setAttribute("aria-pressed", false);
  button.onclick = () => button.setAttribute("aria-pressed", image.classList.toggle("whole"));
  return button;
}

function imagesNode(item) {
  const names = new Map();
  for (const [, lines] of callsOf(item)) {
    for (const [, text, , digest] of lines) {
      if (digest) names.set(digest, text);
    }
  }
  const images = [...names].map(([digest, name]) => imageNode(digest, name));
  return images.length && make("p", "images", images);
}

function lineNodes([lead, text, style, digest]) {
  const isCode = lead === "tool call" || lead === "tools";
  const body = digest ? imageNode(digest, text) : textNode(text, isCode ? "code" : "");
  return [make("dt", style, lead), make("dd", style, body)];
}

function callNode([facts, lines, number]) {
  const heading = make("h4", "", `Call ${number}`, make("small", "", facts));
  return make("li", "", heading, make("dl", "", lines.map(lineNodes)));
}

function transcriptNode({ arm, repeat, calls }, isOpen) {
  const list = make("ol", "", calls.map(callNode));
  if (DATA.setup.lists === "call") return make("div", "transcript", list);
  const whose = DATA.setup.repeats > 1 ? `${arm}, repeat ${repeat}` : arm;
  const node = disclosure(`Calls of ${whose} (${formatCount(calls.length)})`, isOpen, list);
  node.className = "transcript";
  return node;
}

function transcriptNodes(item, view) {
  const transcripts = item.transcripts ?? [];
  const open = transcripts.find(({ arm }) => !view.arm || arm === view.arm);
  return transcripts.map((transcript) => transcriptNode(transcript, transcript === open));
}

function attemptRow([attempt, model, purpose, outcome, cost], view) {
  const heading = make("th", "", attempt);
  heading.scope = "row";
  const cells = [model, purpose, outcome].map((text) => make("td", "", text));
  const row = make("tr", "", heading, cells, make("td", "n", cost));
  if (attempt === view.attempt) row.setAttribute("aria-current", true);
  return row;
}

function attemptsNode(item, view) {
  if (!item.attempts.length) return null;
  const headings = ["attempt", "model", "for", "outcome"].map((text) => make("th", "", text));
  const table = make("table", "",
    make("thead", "", make("tr", "", headings, make("th", "n", "cost"))),
    make("tbody", "", item.attempts.map((cells) => attemptRow(cells, view))));
  const title = `Attempts and their cost (${formatCount(item.attempts.length)})`;
  const isOpen = Boolean(view.attempt) || view.sort === "cost";
  const node = disclosure(title, isOpen, labelCells(table));
  node.className = "attempts";
  return node;
}

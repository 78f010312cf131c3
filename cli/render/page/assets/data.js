// The lines that data.py wrote. An item is a case, or one call of a metered program.

const DATA = { items: [], marks: [], images: new Map(), setup: null };

function readData() {
  for (const text of byId("data").textContent.split("\n")) {
    if (!text) continue;
    const line = JSON.parse(text);
    if (line.image) DATA.images.set(line.image, line.url);
    else if (line.mark) DATA.marks.push(line.mark);
    else if (line.setup) DATA.setup = line.setup;
    else DATA.items.push(line);
  }
}

const filterNamed = (name) => DATA.setup.filters.find((filter) => filter.name === name);
const callsOf = (item) => (item.transcripts ?? []).flatMap((transcript) => transcript.calls);
const answersOf = (item, arm) => item.answers.filter((answer) => answer.arm === arm);

// Earlier answers that are the same as the present ones are not in the page twice.
function earlierAnswersOf(item, arm) {
  return new Map(item.earlier.answers).get(arm) ?? answersOf(item, arm);
}

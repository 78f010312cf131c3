// The open case, or call.

function fieldsNode(fields) {
  const rows = fields.map(([name, value]) => [make("dt", "", name), make("dd", "", textNode(value))]);
  return rows.length && make("dl", "fields", rows);
}

// The heading has given the id already.
const fieldsToShow = (item, fields) =>
  fields.filter(([name, value]) => name !== "id" || value !== item.id);

function earlierFieldsNodes(item) {
  const { against } = DATA.setup;
  if (!against) return [];
  if (!item.earlier) return make("p", "line", tag("new"), `This case is not in ${against}.`);
  if (!item.earlier.edited) return [];
  const warning = `This case is not as it was in ${against}, so a change may not be the arm's.`;
  const fields = fieldsNode(fieldsToShow(item, item.earlier.fields));
  return [
    make("p", "line", tag("edited"), make("span", "", warning)),
    fields && disclosure(`Its fields in ${against}`, false, fields),
  ];
}

function drawCase(item, view) {
  byId("case").hidden = !item;
  if (!item) return;
  byId("case-name").replaceChildren(isolated(item.title ?? item.id));
  byId("case-cost").textContent = item.cost;
  const body = make("div", "",
    fieldsNode(fieldsToShow(item, item.fields)),
    earlierFieldsNodes(item),
    item.answers.length && imagesNode(item),
    answerRows(item, view),
    transcriptNodes(item, view),
    attemptsNode(item, view));
  byId("case-body").replaceChildren(...body.childNodes);
  markMatches(byId("case"), searchPattern(view));
}

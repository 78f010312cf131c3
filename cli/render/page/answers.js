// A case's answers side by side: each arm's beside the others', or beside its own earlier one.

const LONGEST_BRIEF_NOTE = 24;

function voteNode([judge, part, verdict, score, reason]) {
  const who = make("small", "", isolated(judge), ", ", isolated(part), ": ");
  const said = make("b", toneOf(verdict), `${inWords(verdict)} ${score ?? ""}`.trim());
  return make("li", "", who, said, reason && textNode(reason, "reason"));
}

function resultNode([grader, result, note, votes, checks]) {
  const isBrief = note.length <= LONGEST_BRIEF_NOTE && !note.includes("\n");
  const name = make("span", "", make("b", "", isolated(grader)), " ");
  if (isBrief) name.append(make("small", "", make("bdi", "", note)));
  return make("div", "result",
    make("p", "line", tag(result), name),
    !isBrief && textNode(note, "reason"),
    votes.length && make("ul", "", votes.map(voteNode)),
    checks && make("div", "checks", checks.map(resultNode)));
}

// Its three parts line up with those of the answers beside it.
function answerNode(answer, { arm, caption = "", flags = [] }) {
  const series = DATA.setup.arms.indexOf(arm) % 6;
  if (!answer) {
    const heading = make("header", "", make("h4", "", isolated(arm)), make("small", "", caption));
    return make("div", `answer s${series}`, heading, make("small", "", "It has no such repeat."));
  }
  const repeat = DATA.setup.repeats > 1 ? `repeat ${answer.repeat}` : "";
  const facts = [repeat, answer.facts].filter(Boolean).join(", ");
  const isEmpty = !answer.text && !answer.state;
  return make("div", `answer s${series}`,
    make("header", "",
      make("h4", "", isolated(answer.arm)),
      make("p", "facts", caption && make("span", "tag", caption), flags, make("small", "", facts))),
    make("div", "said",
      answer.text && textNode(answer.text, "text"),
      isEmpty && make("small", "", "The answer is empty."),
      answer.state && make("p", "line", tag(answer.state)),
      answer.note && textNode(answer.note, "reason")),
    // The grades of an ungraded answer would only repeat its cause.
    make("div", "results", !answer.state && answer.results.map(resultNode)));
}

// `change` is "versus" or "since". These are of the mean over repeats, so only the first has them.
function changeTags(item, arm, change) {
  const marks = item.marks.map((number) => DATA.marks[number]).filter((mark) => mark.arm === arm);
  return marks.flatMap(({ grader, [change]: [word] }) => {
    if (!word || word === "different") return [];
    return make("span", `tag ${toneOf(word)}`, `${word} on `, isolated(grader));
  });
}

function rowsOfArms(item, arms) {
  const rows = [];
  for (let repeat = 0; repeat < DATA.setup.repeats; repeat += 1) {
    const answers = arms.map((arm) => {
      const isBaseline = arm === DATA.setup.baseline && DATA.setup.arms.length > 1;
      const flags = repeat ? [] : changeTags(item, arm, "versus");
      const caption = isBaseline ? "baseline" : "";
      return answerNode(answersOf(item, arm)[repeat], { arm, caption, flags });
    });
    rows.push(make("div", "answers", answers));
  }
  return rows;
}

function rowsOfEarlierAndNow(item, arms) {
  const rows = [];
  for (const arm of arms) {
    const earlier = earlierAnswersOf(item, arm);
    const now = answersOf(item, arm);
    for (let repeat = 0; repeat < Math.max(earlier.length, now.length); repeat += 1) {
      const flags = repeat ? [] : changeTags(item, arm, "since");
      rows.push(make("div", "answers",
        answerNode(earlier[repeat], { arm, caption: DATA.setup.against }),
        answerNode(now[repeat], { arm, caption: "now", flags })));
    }
  }
  return rows;
}

function armsAskedFor(item, view, showsEarlier) {
  const { arms, baseline } = DATA.setup;
  if (view.arm) {
    return arms.filter((arm) => arm === view.arm || (arm === baseline && !showsEarlier));
  }
  if (!showsEarlier) return arms;
  const changed = arms.filter((arm) => changeTags(item, arm, "since").length);
  const answeredAgain = item.earlier.answers.map(([arm]) => arm);
  return [changed, answeredAgain, arms].find((some) => some.length);
}

function answerRows(item, view) {
  if (!item.answers.length) return [];
  const showsEarlier = Boolean(item.earlier) && besideIn(view) === "earlier";
  const rowsOf = showsEarlier ? rowsOfEarlierAndNow : rowsOfArms;
  const asked = armsAskedFor(item, view, showsEarlier);
  const others = DATA.setup.arms.filter((arm) => !asked.includes(arm));
  const title = `Other arms (${others.length})`;
  return [rowsOf(item, asked), others.length && disclosure(title, false, rowsOf(item, others))];
}

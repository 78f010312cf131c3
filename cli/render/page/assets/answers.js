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
function answerNode(answer, { arm, caption }) {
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
      make("p", "facts", caption && make("span", "tag", caption), make("small", "", facts))),
    make("div", "said",
      answer.text && textNode(answer.text, "text"),
      isEmpty && make("small", "", "The answer is empty."),
      answer.state && make("p", "line", tag(answer.state)),
      answer.note && textNode(answer.note, "reason")),
    // The grades of an ungraded answer would only repeat its cause.
    make("div", "results", !answer.state && answer.results.map(resultNode)));
}

// `change` is "versus" or "since".
function changedMarks(item, arm, change) {
  const marks = item.marks.map((number) => DATA.marks[number]);
  return marks.filter((mark) => mark.arm === arm && changeWords(mark, change).length);
}

const changeWords = (mark, change) => mark[change].filter((word) => word !== "different");

// Such as "1 of 3". Like a pass rate, it leaves out the repeats that have no grade.
function passes(answers, grader) {
  const results = answers.map((answer) => answer.results.find(([name]) => name === grader)?.[1]);
  const count = (word) => results.filter((result) => result === word).length;
  return `${count("pass")} of ${count("pass") + count("fail")}`;
}

// A change is in the mean over repeats, so it stands above them all, and not on any one.
function changeLines(item, arm, change, others) {
  const now = answersOf(item, arm);
  return changedMarks(item, arm, change).map((mark) => {
    const { grader } = mark;
    const hasRepeats = now.length > 1 || others.length > 1;
    const showsCounts = hasRepeats && DATA.setup.comparedByPasses.includes(grader);
    const counts = `: ${passes(others, grader)} → ${passes(now, grader)} graded repeats pass`;
    const text = make("span", "", isolated(arm), " on ", isolated(grader), showsCounts && counts);
    return make("p", "facts change", changeWords(mark, change).map(tag), text);
  });
}

function rowsOfArms(item, arms) {
  const { baseline, repeats } = DATA.setup;
  const rows = arms.map((arm) => changeLines(item, arm, "versus", answersOf(item, baseline)));
  for (let repeat = 0; repeat < repeats; repeat += 1) {
    const answers = arms.map((arm) => {
      const caption = arm === baseline && DATA.setup.arms.length > 1 ? "baseline" : "";
      return answerNode(answersOf(item, arm)[repeat], { arm, caption });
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
    rows.push(changeLines(item, arm, "since", earlier));
    for (let repeat = 0; repeat < Math.max(earlier.length, now.length); repeat += 1) {
      rows.push(make("div", "answers",
        answerNode(earlier[repeat], { arm, caption: DATA.setup.against }),
        answerNode(now[repeat], { arm, caption: "now" })));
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
  const changed = arms.filter((arm) => changedMarks(item, arm, "since").length);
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

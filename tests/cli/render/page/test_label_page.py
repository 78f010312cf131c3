"""`label --html`, used in a real browser, and its CSV given to the commands that read it."""

import csv
import io
import json
import re
from contextlib import contextmanager

import pytest

from evalledger.cli.render.layout.spreadsheet import csv_lines
from support import labelling
from support.browser import (
    PHONE,
    accessibility_faults,
    chromium,
    needs_chromium,
    scrolls_sideways,
    watched_page,
)
from support.project import cli
from support.server import chat

NASTY = "</script><img src=x onerror=\"document.title='hit'\"><!--"
TEXTS = [
    NASTY,
    '=SUM(A1), "so"',
    "one\rtwo\r\nthree\n",
    "'tis 😀 𠮷",
    "שלום!\nhello",
    "-1.5",
    " +x",
]
RUBRIC = {"assertions": {"right": "Answers: {{ question }}", "kind.tone": {"rubric": "Is kind"}}}


def judged(project, answers, **changes):
    """Two arms of ready answers, under a judge whose words must never be seen."""
    project.server.handler = lambda _: chat('{"reason": "JUDGES-REASON", "score": 0.8765}')
    rows = [
        {"id": f"c{n}", "question": f"Q{n}", "first_column": text, "second_column": text}
        for n, text in enumerate(answers)
    ]
    arms = {"arm-one": {"column": "first_column"}, "arm-two": {"column": "second_column"}}
    settings = {"arms": arms, "graders": {"g": {"judges": ["j"], **RUBRIC}}}
    project.setup(rows, **settings | changes).run()
    return project


def page_of(project, *flags, name="labels.html"):
    cli("label", project.file, "--html", project.folder / name, *flags)
    return project.folder / name


def data_in(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text())[1])


@contextmanager
def opened(path, **options):
    with chromium() as browser, watched_page(browser, **options) as page:
        page.goto(path.as_uri())
        yield page


def saved(page, button=None):
    with page.expect_download() as download:
        page.click(button) if button else page.keyboard.press("d")
    assert download.value.suggested_filename == "labels.csv"
    return download.value.path().read_bytes()


def rows_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def shown(page, *ids):
    return [page.text_content(f"#{each}") for each in ids]


@needs_chromium
def test_labels_of_every_kind_outlast_a_reload_and_are_read_by_calibrate(project):
    path = page_of(judged(project, TEXTS))
    cli("label", project.file, "-o", project.folder / "blank.csv")
    expected = json.loads(project.text("label", "--json"))
    typed = [NASTY, '=1+1, "so"\nmore 😀', "-1.5", "\u2003@x", "'tis", "\tx", "pfsc12"]

    with opened(path) as page:
        assert saved(page) == (project.folder / "blank.csv").read_bytes()
        for row, feedback in zip(expected, typed, strict=True):
            assert shown(page, "answer") == [
                row["answer"].replace("\r\n", "\n").replace("\r", "\n")
            ]
            assertions = page.locator(".assertion p").all_text_contents()
            assert assertions == [f"Answers: {row['question']}", "Is kind"]
            page.keyboard.press("e")
            page.keyboard.insert_text(feedback)
            page.keyboard.press("Escape")
            row["feedback"] = feedback
            if row is expected[0]:
                page.keyboard.type("12f")
                assert page.inner_text("#at-odds").endswith("marked yes, for 1 answer: 1.")
                page.keyboard.press("ArrowLeft")
                page.keyboard.press("c")
                assert not page.is_visible("#at-odds")
                page.keyboard.type("122r2\np")
                assert shown(page, "said") == ["It cannot pass while an assertion is marked no."]
                page.keyboard.press("f")
                assert shown(page, "said") == ["Correct the score first, or delete it."]
                page.keyboard.press("Backspace")
                page.keyboard.type("0,125\ntfast, pc\nf")
                row |= {"expected.passed": "no", "expected.score": "0.125", "tags": "fast, pc"}
                row["expected.assertions.right.passed"] = "yes"
                row["expected.assertions.kind.tone.passed"] = "no"
                part = saved(page)
                only_labelled = saved(page, "#save-labelled")
            else:
                page.keyboard.press("p")
                row["expected.passed"] = "yes"
            page.reload()
        assert shown(page, "count", "unsaved") == ["7 of 7 labelled", "6 not saved to a CSV"]
        whole = saved(page)
        page.reload()
        assert shown(page, "unsaved") == ["No unsaved labels"]
        assert page.locator("img").count() == 0

    lines = csv_lines(list(expected[0]), (row.values() for row in expected))
    assert whole == b"\xef\xbb\xbf" + b"".join(lines)
    project.write("rubric.yaml", json.dumps(RUBRIC))
    candidates = {"only": "rubric.yaml"}
    project.edit(calibrate={"labels": "labels.csv", "candidates": candidates, "profiles": ["j"]})
    (project.folder / "labels.csv").write_bytes(part)
    assert "the label expects nothing" in project.refused(command="calibrate")
    for content, labels in ((only_labelled, 1), (whole, 7)):
        (project.folder / "labels.csv").write_bytes(content)
        project.run(command="calibrate", code=None)
        *_, frozen = (each for each in project.events() if "design" in each)
        read = frozen["design"]["labels"]
        assert [label["feedback"] for label in read] == typed[:labels]
        assert read[0]["expected"] == {"passed": False, "score": 0.125}
        assert read[0]["tags"] == ["fast", "pc"]


@needs_chromium
def test_whole_cases_labelled_in_the_page_correct_the_judge_and_are_carried_over(project):
    labelling.set_up(project, labelling.equal_arms(40))
    path = page_of(project, "--by-case", "--size", 30)
    with opened(path) as page:
        page.keyboard.press("s")
        for _ in range(59):
            page.keyboard.press("p" if "right" in page.text_content("#answer") else "f")
        assert shown(page, "position", "count") == [
            "Answer 1 of 60: skipped",
            "59 of 60 labelled, 1 skipped",
        ]
        part = saved(page)
        assert "It cannot be used yet, with 1 row unlabelled." in page.text_content("#said")
        page.keyboard.press("p" if "right" in page.text_content("#answer") else "f")
        whole = saved(page)

    assert rows_in(whole) == labelling.filled(labelling.drawn(project, 30))
    project.edit(decide={"baseline": "old", "labels": "labels.csv"})
    (project.folder / "labels.csv").write_bytes(part)
    assert "this row is unlabelled (1 of 60 are)" in project.refused()
    (project.folder / "labels.csv").write_bytes(whole)
    assert labelling.only_comparison(project.run(code=None))["corrected"]["labels"] == 30

    path.unlink()
    with opened(page_of(project, "--by-case", "--size", 31)) as page:
        assert shown(page, "position") == ["Answer 61 of 62: unlabelled"]
        assert rows_in(saved(page))[:60] == rows_in(whole)
        page.keyboard.press("ArrowLeft")
        assert page.text_content("#position").endswith(", carried over")
        assert page.is_hidden("#overruled")
        page.keyboard.press("c")
        assert page.inner_text("#overruled").endswith("for 1 answer: 60.")


@needs_chromium
def test_progress_belongs_to_one_sample_and_is_shared_by_its_tabs(project):
    judged(project, ["a", "b", "c", "d"])
    path = page_of(project)
    rewritten = page_of(project, name="again.html")
    smaller = page_of(project, "--size", 3, name="smaller.html")
    changed = page_of(judged(project, ["a", "b", "c", "D"]), name="changed.html")

    with chromium() as browser:
        context = browser.new_context()
        first, second = context.new_page(), context.new_page()
        first.goto(path.as_uri())
        second.goto(f"{path.as_uri()}#3")
        first.keyboard.press("p")
        second.keyboard.press("f")
        first.locator("#count", has_text="2 of 4 labelled").wait_for()
        labels = [row["expected.passed"] for row in rows_in(saved(first))]
        assert labels == ["yes", "", "no", ""]
        for other, count in ((rewritten, "2 of 4"), (smaller, "0 of 3"), (changed, "0 of 4")):
            second.goto(other.as_uri())
            assert shown(second, "count") == [f"{count} labelled"]

        # A held key, a double click, and keys that are the browser's or are switched off.
        for _ in range(3):
            second.keyboard.down("p")
        second.keyboard.up("p")
        second.dblclick("#fail")
        for keys in ("Control+c", "Meta+f", "Alt+p", "Space"):
            second.keyboard.press(keys)
        second.uncheck("#shortcuts")
        second.reload()
        second.keyboard.press("p")
        assert shown(second, "position", "count") == [
            "Answer 3 of 4: unlabelled",
            "2 of 4 labelled",
        ]

        # Storage is filled to its last character.
        assert second.is_hidden("#not-kept")
        second.evaluate("""() => {
            for (let size = 1 << 23, n = 0; size; n++) {
                try { localStorage.setItem(n, "x".repeat(size)) } catch { size >>= 1 }
            }
        }""")
        second.click("#pass")
        assert second.is_visible("#not-kept")
        assert shown(second, "count") == ["3 of 4 labelled"]

        refusing = browser.new_page()
        refusing.add_init_script(
            "Object.defineProperty(window, 'localStorage', {get() { throw new Error('refused') }})"
        )
        refusing.goto(path.as_uri())
        assert refusing.is_visible("#not-kept")
        refusing.keyboard.press("f")
        assert rows_in(saved(refusing))[0]["expected.passed"] == "no"


@needs_chromium
def test_a_long_answer_can_be_read_and_labelled_on_a_phone_by_anyone(project):
    long = "שלום, עולם!\n" + "x" * 300 + "\nA line.\n" * 100
    with opened(page_of(judged(project, [long])), viewport=PHONE, has_touch=True) as page:
        assert not scrolls_sideways(page)
        assert "mono" not in page.evaluate("getComputedStyle(answer).fontFamily")
        page.keyboard.press("PageDown")
        page.wait_for_function("() => scrollY > 300")
        page.tap(".assertion .pass")
        page.tap("#fail")
        assert shown(page, "said") == ["Answer 1: fail. All are labelled. Save the CSV."]
        assert accessibility_faults(page) == []


@pytest.mark.parametrize("flags", [(), ("--by-case",)])
def test_the_source_names_no_arm_and_holds_nothing_that_the_judge_said(project, flags):
    rubric = {"judges": ["j"], "assertions": {"same": "Is like: {{ first_column }}"}}
    path = page_of(judged(project, ["so"], graders={"g": rubric}), *flags)
    assert not re.search(r"arm-one|arm-two|_column|JUDGES-REASON|8765", path.read_text())
    assert data_in(path)["rows"][0]["assertions"] == ["Is like: [not shown]"]


def test_an_answer_is_shown_with_what_its_judge_was_given(project):
    calls = {"text": "Wait.", "tool_calls": [{"name": "find", "arguments": {"city": "Oslo"}}]}
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    case = {"history": turns, "answer": "42", "unseen": "x"}
    rubric = {
        "judges": ["j"],
        "assertions": {"right": "Says {{ case.answer }}"},
        "context": "Policy: be brief. {{ history[0].content }}",
        "prompt": "{{ context }} {{ answer }} Be strict.",
    }
    project.server.handler = lambda _: chat('{"score": 1}')
    cases = [case | {"out": "<think>Hm.</think>So."}, case | {"out": calls}]
    project.setup(cases, arms={"a": {"column": "out"}}, graders={"g": rubric}).run()

    first, second = sorted(data_in(page_of(project))["rows"], key=lambda row: row["answer"])
    assert (first["answer"], second["answer"]) == ("So.", 'Wait.\ncalls find(city: "Oslo")')
    assert dict(first["fields"]) == {"history": "user: Hi\nassistant: Yes?", "answer": "42"}
    assert (first["context"], first["assertions"]) == ("Policy: be brief. Hi", ["Says 42"])
    assert first["instructions"] == "[the case] [the answer] Be strict."


def test_a_cases_own_checks_are_shown_and_reasoning_if_they_read_it(project):
    answer = "<think>Hm.</think>So."
    cases = [
        {"question": "Q", "out": answer, "own": [{"contains": each}]} for each in ("So", "<think>")
    ]
    project.setup(cases, arms={"a": {"column": "out"}}, graders={"g": {"checks": "own"}}).run()
    rows = data_in(page_of(project, "--by-case"))["rows"]
    by_answer = {row["answer"]: dict(row["fields"])["own"] for row in rows}
    assert "So" in by_answer["So."]
    assert "<think>" in by_answer[answer]


def test_only_the_page_of_the_same_sample_is_written_over(project):
    labelling.set_up(project, labelling.equal_arms(4))
    path = page_of(project)
    written = page_of(project).read_bytes()
    labels = project.write("labels.csv", "id,expected.passed\n")

    def refusal(*flags):
        return cli("label", project.file, *flags, code=2).stderr

    assert "the page of another sample" in refusal("--html", path, "--size", 2)
    assert "the page of another sample" in refusal("--html", path, "--by-case", "--size", 2)
    assert project.events("--type", "cases_drawn") == []
    assert "may hold labels" in refusal("--html", labels)
    assert "Leave out --output" in refusal("--html", path, "-o", "new.csv")
    assert (path.read_bytes(), labels.read_text()) == (written, "id,expected.passed\n")


def test_a_field_that_would_give_the_arm_away_can_be_hidden(project):
    rows = [row | {"notes": "TELLING"} for row in labelling.equal_arms(4)]
    labelling.set_up(project, [{"topic": row.pop("question"), **row} for row in rows])
    flags = "label", project.file, "--by-case", "--html", "-"
    assert "also show topic, notes: use --hide" in cli(*flags).stderr
    assert "TELLING" not in cli(*flags, "--hide", "Notes").stdout
    assert 'no field "note"' in cli(*flags, "--hide", "note", code=2).stderr
    assert "needs --by-case" in cli("label", project.file, "--hide", "notes", code=2).stderr

"""The pages of other kinds of journal, in a browser."""

import shutil

import pytest

from support import ROOT
from support.browser import (
    PHONE,
    WIDE,
    accessibility_faults,
    chromium,
    cut_off,
    drop_repeats,
    needs_chromium,
    overprinted,
    scrolls_sideways,
    watched_page,
)
from support.hard_sample import MARKUP
from support.project import Project, cli
from support.records import experiment
from support.relayed_records import RelayedRecords, said, turn
from support.server import Server, chat, error

pytestmark = needs_chromium

NIGHT = "<b>a-night-with-a-very-long-name</b>"


def calls_of_an_arm(folder):
    records = RelayedRecords.running(experiment())
    purpose = {"arm": "old", "case": "b", "repeat": 0}
    history = [turn("user", MARKUP)]
    records.relay(history, said("Why?", reasoning="Odd."), **purpose)
    history += [turn("assistant", "Why?"), turn("user", "A needle")]
    records.relay(history, said("I see."), **purpose)
    return records.save(folder / "journal")


def calibration(folder):
    file = shutil.copytree(ROOT / "docs/examples/calibration", folder / "c") / "judges.yaml"
    cli("calibrate", file, "--yes")
    return file


def crowd(folder, names):
    """All the arms but the last are on one point, and that is beside it."""
    project = Project(folder, Server())
    project.server.handler = lambda request: chat("42", (3 + (names[-1] in request.prompt), 30))
    arms = {name: {"model": "m", "prompt": name} for name in names}
    project.setup(1, arms=arms, graders={"g": {"contains": "42"}}).run()
    project.server.close()
    return project.file


def long_list(folder):
    project = Project(folder, Server())
    project.setup(250, arms={"a": {"column": "final"}}, graders={"g": {"contains": "42"}}).run()
    project.server.close()
    return project.file


def edited(folder):
    """The edit makes "a" fail a case. In its round, "b" meets an error on one."""
    project = Project(folder, Server())
    project.server.handler = lambda _: chat("It is 42.")
    arms = {name: {"model": "m", "prompt": name + " {{ question }}"} for name in "ab"}
    project.setup(4, arms=arms, graders={"g": {"contains": "42"}}).run()

    def reply(request):
        if "0" not in request.prompt:
            return chat("42")
        return chat("No.") if "brief" in request.prompt else error(400, "broken")

    project.server.handler = reply
    arms["a"]["prompt"] = "<i>Be brief.</i>\n{{ question }}"
    project.edit(arms=arms).run("--round", NIGHT, code=None)
    project.server.close()
    return project.file


def retried(folder):
    """The second repeat is an error at first, and a fail in the next round."""
    project = Project(folder, Server())
    replies = iter([chat("42"), error(400), chat("42"), chat("42"), chat("No."), chat("42")])
    project.server.handler = lambda _: next(replies)
    project.setup(1, graders={"g": {"contains": "42"}}, repeats=3, concurrency=1).run(code=None)
    project.run("--round", "next")
    project.server.close()
    return project.file


def released(name):
    def imported(folder):
        cli("import", ROOT / "tests/fixtures" / name, folder / "journal")
        return folder / "journal"

    return imported


KINDS = {
    "calls": calls_of_an_arm,
    "calibration": calibration,
    "numbered": lambda folder: crowd(folder, [f"arm{n}" for n in range(24)]),
    "named": lambda folder: crowd(folder, ["WWWWMMMM", "模型模型", "mmm", "iii", "last"]),
    "long": long_list,
    "edited": edited,
    "retried": retried,
    "chats": released("chats-1/journal.jsonl"),
    "meter": released("meter-1/meter.jsonl"),
    "savings": released("savings-1/journal.jsonl"),
    "stopped": released("savings-1/journal.jsonl"),
}
FLAGS = {
    "edited": ["--against", "previous"],
    "retried": ["--against", "previous"],
    # The runs that follow its early stop have batches and labels, and no stop.
    "stopped": ["--at", 211],
}


@pytest.fixture(scope="module")
def open_page(tmp_path_factory):
    urls = {}
    for kind, make in KINDS.items():
        folder = tmp_path_factory.mktemp(kind)
        cli("report", make(folder), *FLAGS.get(kind, []), "--html", folder / "report.html")
        urls[kind] = (folder / "report.html").as_uri()

    with chromium() as browser, watched_page(browser) as page:

        def opened(kind, fragment="", size=WIDE):
            page.set_viewport_size(size)
            page.goto(urls[kind] + fragment)
            return page

        yield opened


def test_a_link_opens_a_case_deep_in_the_list_which_pages_from_there(open_page):
    page = open_page("long", "#result=passed&case=c187")
    assert (page.inner_text("#case-name"), page.inner_text("#page")) == ("c187", "101 to 200")
    assert 0 < page.locator("[aria-selected=true]").bounding_box()["y"] < WIDE["height"]
    page.click("#next")
    assert page.url.endswith("case=c200") and page.is_disabled("#next")
    page.click("#before")
    assert (page.inner_text("#case-name"), page.inner_text("#page")) == ("c199", "101 to 200")
    assert "Against the baseline" not in page.inner_text("main")


def test_calls_are_shown_as_text_and_can_be_searched(open_page):
    page = open_page("calls")
    assert page.locator(".transcript").count() == 0
    page.fill("#search", "NEEDLE")
    assert page.locator(".transcript :is(dt, dd)").all_inner_texts() == [
        *("user", MARKUP, "reasoning", "Odd.", "reply", "Why?"),
        *("continues", "call 1", "user", "A needle", "reply", "I see."),
    ]
    assert page.locator("img").count() == 0


def test_a_tool_loop_shows_its_steps_and_an_image_grows_by_keyboard(open_page):
    page = open_page("chats")
    leads = page.locator(".transcript").first.locator("dt").all_inner_texts()
    assert {"assistant", "tool call", "result"} <= set(leads)
    image = page.locator(".images img")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 3
    page.press(".images button", "Enter")
    assert image.get_attribute("class") == "whole"


def test_a_meters_calls_are_listed_and_the_dearest_can_be_opened(open_page):
    page = open_page("meter")
    total = page.locator(".total [data-label=attempts]").inner_text()
    assert page.inner_text("#count") == f"{total} of {total}"
    dearest = page.locator("#dearest details").first
    cost = dearest.locator("summary b").inner_text()
    dearest.locator("summary").click()
    dearest.locator("a").click()
    assert page.inner_text("#case-cost") == cost and page.is_visible(".transcript dd")
    name = page.inner_text("#case-name")
    page.select_option("[name=sort]", "cost")
    assert page.locator("#list b").first.inner_text() == name


def test_a_disagreement_shows_the_question_and_the_answer(open_page):
    page = open_page("calibration")
    first = page.locator("details[open] .disagreement").first
    label = first.locator("h3 bdi").inner_text()
    rows = (ROOT / "docs/examples/calibration/synthetic-labels.csv").read_text().splitlines()
    row = next(row for row in rows if row.startswith(f"{label},"))
    names = first.locator("dt").all_inner_texts()
    fields = dict(zip(names, first.locator("dd").all_inner_texts(), strict=True))
    assert fields["question"].endswith("?") and fields["question"] in row
    assert fields["answer"].startswith("Thanks") and fields["answer"] in row
    assert "agreement (95% interval)" in page.inner_text("#calibration")


def test_a_dearest_label_opens_with_its_question_and_its_answer(open_page):
    label = open_page("calibration").locator("#dearest section").first.locator("details").first
    label.locator("summary").click()
    assert {"question", "answer"} <= set(label.locator("dt").all_inner_texts())


def test_the_page_shows_the_edit_and_the_history_and_leads_to_both_answers(open_page):
    page = open_page("edited", size=PHONE)
    assert "<i>Be brief.</i>" in page.inner_text("#edits .diff.good")
    table = page.inner_text("#history table")
    assert NIGHT in table and table.index("75.0%") < table.index("100.0%")
    assert "not corrected" not in page.inner_text("#history")
    page.click("#against .ids a")
    assert page.locator("#case-body > .answers .text").all_inner_texts()[:2] == ["It is 42.", "No."]


def test_an_arm_that_lost_a_grade_is_not_folded_away_and_leads_to_the_case(open_page):
    page = open_page("edited")
    assert page.locator("#against details").count() == 0
    assert "cases graded in both: 3 of 4" in page.inner_text("#against")
    page.click("#against >> text=1 lost a grade")
    assert page.locator("#list b").all_inner_texts() == ["c0"]
    assert page.text_content("#case-body > .change") == "lost a gradeb on g"


def test_a_fall_that_comes_only_of_a_repeat_with_no_earlier_grade_is_marked(open_page):
    page = open_page("retried")
    assert "c0 (uneven repeats)" in page.inner_text("#against")
    change = page.locator(".change")
    tags = ["regressed", "uneven repeats", "gained a grade"]
    assert change.locator(".tag").all_inner_texts() == tags
    assert change.inner_text().endswith("2 of 2 → 2 of 3 graded repeats pass")


def test_a_history_says_that_labels_do_not_correct_it(open_page):
    assert "not corrected by decide.labels" in open_page("savings").inner_text("#history")


def test_intervals_after_an_early_stop_say_that_they_allow_for_it(open_page):
    page = open_page("stopped")
    assert "(95% interval, widened for the early stop)" in page.inner_text("#arms thead")
    assert "widened for the early stop" in page.locator("#arms tbody").first.inner_text()


@pytest.mark.parametrize(
    ("kind", "labels"),
    [("numbered", ["1-24"]), ("named", ["WWWWMMMM", "模型模型", "mmm", "iii", "last"])],
)
def test_the_labels_of_arms_on_one_point_do_not_overprint(open_page, kind, labels):
    page = open_page(kind)
    assert page.locator(".label text").all_text_contents() == labels
    assert overprinted(page) == []
    page.set_viewport_size(PHONE)
    assert overprinted(page) == []


@pytest.mark.parametrize("kind", ["calibration", "chats", "edited", "meter", "savings"])
def test_each_kind_of_page_fits_a_phone_and_is_accessible(open_page, kind):
    page = open_page(kind, size=PHONE)
    assert overprinted(page) == cut_off(page) == [] and not scrolls_sideways(page)
    drop_repeats(page)
    assert accessibility_faults(page) == []


def test_a_crash_is_listed_with_the_pauses(tmp_path):
    page = cli("report", released("format-1/journal.jsonl")(tmp_path), "--html", "-").stdout
    assert 'class="mark crash"' in page and "ended without warning. <small>" in page
    assert "the pilot covered 1 case <small>" in page


def test_status_says_too_that_labels_do_not_correct_the_history(tmp_path):
    journal = released("savings-1/journal.jsonl")(tmp_path)
    assert "not corrected by decide.labels" in cli("status", journal).stdout

"""The page of a hard experiment, in a browser. `test_report_page_kinds.py` has other pages."""

import shutil
from decimal import Decimal
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

import pytest

from evalledger.journal.money import dollars
from support import hard_sample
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
from support.hard_sample import ARABIC, ARMS, CODE, HEBREW, MARKUP, ODD_ID
from support.project import Project, wait_until
from support.server import Server

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """It pauses twice, finishes, and is run again with the second arm answering as the first."""
    folder = tmp_path_factory.mktemp("hard")
    project = hard_sample.set_up(Project(folder, Server()), cases=12)
    reasons = [project.run("--limit-usd", usd, code=3)["pause_reason"] for usd in (0.001, 0.04)]
    report = project.run(code=None)
    project.text("report", "--html", folder / "report.html")
    found = SimpleNamespace(
        report=report,
        reasons=reasons,
        by_case=project.json("spend", "--by", "case")["groups"],
        by_role=project.json("spend", "--by", "role")["groups"],
        url=(folder / "report.html").as_uri(),
        against_url=(folder / "against.html").as_uri(),
    )
    before = shutil.copytree(project.journal, folder / "before")
    project.settings["arms"][ARMS[1]]["prompt"] = "[0:{{ n }}] Briefly: {{ question }}"
    project.edit().run(code=None)
    found.against = project.json("report", "--against", before, "--html", folder / "against.html")
    project.server.close()
    return found


@pytest.fixture(scope="module")
def tab(sample):
    with chromium() as browser, watched_page(browser) as page:
        page.goto(sample.url)
        yield page


@pytest.fixture
def page(tab, sample):
    tab.set_viewport_size(WIDE)
    tab.goto(f"{sample.url}#cases")
    return tab


def view(page, **filters):
    """The ids that are listed, once the address has been typed in."""
    page.evaluate("fragment => location.hash = fragment", urlencode(filters))
    return listed(page)


def listed(page):
    return page.locator("#list b").all_text_contents()


def address(page):
    return dict(parse_qsl(page.evaluate("location.hash.slice(1)")))


def style(locator, name):
    return locator.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_filters_hold_of_the_same_arm_and_grader_and_give_their_counts(page):
    for name, value in (("arm", ARMS[1]), ("grader", "polite"), ("result", "failed")):
        page.select_option(f"[name={name}]", value)
    assert (listed(page), page.inner_text("#count")) == (["long", "markup", "c9"], "3 of 12")
    options = page.locator("[name=grader] option").all_text_contents()
    assert options == ["any", "right (3)", "polite (3)", "panel (0)"]
    page.select_option("[name='slice.topic']", "delivery & returns")
    assert listed(page) == ["long"]
    page.select_option("[name=arm]", ARMS[0])
    assert (listed(page), page.inner_text("#notice")) == ([], "No case matches.")
    page.click("#clear")
    assert page.inner_text("#count") == "12 of 12"

    assert view(page, cause="error") == ["c8", "c9"]
    assert view(page, cause="error", arm=ARMS[2]) == ["c9"]
    assert view(page, cause="filtered", arm=ARMS[2]) == []
    assert view(page, result="ungraded", arm=ARMS[3]) == ["c8", "c10"]


def test_worse_and_better_are_the_cases_that_the_json_names(page, sample):
    rows = sample.report["comparisons"]
    assert {row["grader"] for row in rows if row["regressed"]} == {"right", "polite", "panel"}
    for row in rows:
        for versus, key in (("worse", "regressed"), ("better", "improved")):
            assert view(page, arm=row["arm"], grader=row["grader"], versus=versus) == row[key]


def test_search_finds_causes_and_reasons_and_keeps_to_the_chosen_arm(page):
    assert view(page, q="TRUNCATED") == ["c10"]
    assert view(page, q="no such region") == ["c8"]
    assert view(page, q="unreadable") == ["c11"]
    assert view(page, q="brusque. it ends", grader="polite") == ["long", "markup", "c9"]
    assert view(page, q="brusque", grader="polite", arm=ARMS[0]) == []
    assert view(page, q="(order):") == ["code"]
    assert view(page, q="Step 11.") == ["long"]
    assert page.locator(".said .fold.open").count() == 8
    assert page.evaluate("CSS.highlights.get('found').size") == 8


def test_figures_link_to_the_cases_behind_them_and_back_returns_to_the_figure(page):
    link = page.locator("#arms a", has_text="2 truncated").first
    link.scroll_into_view_if_needed()
    height = page.evaluate("scrollY")
    link.click()
    assert listed(page) == ["c10"] and page.evaluate("scrollY") > height
    assert page.locator("#case").bounding_box()["y"] < WIDE["height"] / 2
    page.go_back()
    wait_until(lambda: page.evaluate("scrollY") == height, seconds=20)

    page.locator("#slices a", has_text="8 failed").first.click()
    assert address(page)["slice.topic"] == "משלוח" and len(listed(page)) == 4
    page.locator("#judges td a").first.click()
    assert (address(page)["result"], listed(page)) == ("loss", ["c9"])


def test_back_undoes_a_whole_search_and_the_address_opens_the_same_view_afresh(page):
    page.select_option("[name=arm]", ARMS[3])
    page.focus("#search")
    page.keyboard.type("a helmet")
    sent = {"arm": ARMS[3], "q": "a helmet", "case": ODD_ID}
    assert address(page) == sent
    page.go_back()
    assert (page.input_value("#search"), len(listed(page))) == ("", 12)
    page.go_forward()
    assert address(page) == sent

    with watched_page(page.context.browser, PHONE) as fresh:
        fresh.goto(page.url)
        assert (listed(fresh), fresh.input_value("#search")) == ([ODD_ID], "a helmet")
        assert fresh.input_value("[name=arm]") == ARMS[3]
        assert 0 <= fresh.locator("#case-name", has_text=ODD_ID).bounding_box()["y"] < 100


def test_an_address_from_another_report_says_what_this_one_lacks(page):
    assert len(view(page, arm="gone", case="lost")) == 12
    notice = 'This report has no arm "gone". This report has no case "lost".'
    assert page.inner_text("#notice") == notice
    view(page, cause="error", case="json")
    assert page.inner_text("#case-name") == "json" and "not match" in page.inner_text("#notice")


def test_a_jump_to_a_section_keeps_the_filters_across_a_reload_and_back(page):
    view(page, cause="error")
    page.click("nav >> text=Money")
    assert 0 <= page.locator("#money").bounding_box()["y"] < 100
    page.reload()
    assert listed(page) == ["c8", "c9"]
    page.select_option("[name=arm]", ARMS[2])
    page.go_back()
    assert (address(page)["section"], listed(page)) == ("money", ["c8", "c9"])
    page.click("nav >> text=Cases")
    assert address(page) == {"cause": "error", "case": "c8"}

    page.click("#clear")
    page.click("nav >> text=Money")
    page.select_option("[name=cause]", "error")
    page.go_back()
    assert page.url.endswith("#money") and len(listed(page)) == 12


def test_the_money_comes_first_and_then_the_overall_decision(page, sample):
    first, second = page.locator("main > *").all()[:2]
    assert "Settled" in first.inner_text()
    assert second.text_content().startswith(f"{sample.report['decision'].upper()}Overall")
    assert page.locator("[name=arm]").bounding_box()["width"] > 400


def test_an_auditor_reads_each_pause_and_subtotal_and_opens_what_cost_most(page, sample):
    pauses = page.locator("#interruptions li").all_inner_texts()
    assert all(reason in text for reason, text in zip(sample.reasons, pauses, strict=True))
    subtotals = page.locator(".subtotal [data-label=settled]").all_inner_texts()
    assert subtotals == [dollars(Decimal(role["settled_usd"])) for role in sample.by_role]

    costs = {
        each["case"]: Decimal(each["settled_usd"]) + Decimal(each["unknown_usd"])
        for each in sample.by_case
    }
    page.locator("#dearest li a").first.click()
    assert [costs[case] for case in listed(page)] == sorted(costs.values(), reverse=True)
    assert page.inner_text("#case-cost") == dollars(costs["long"])

    dearest = page.locator("#dearest details").first
    dearest.locator("summary").click()
    assert "up to $" in dearest.inner_text() and "Where is order 9?" in dearest.inner_text()
    dearest.locator("a").click()
    assert page.inner_text("#case-name") == "c9"
    assert "unknown" in page.inner_text("#case [aria-current]")

    view(page, case="long")
    attempt = page.locator(".attempts tbody th").last.text_content()
    for size in (WIDE, PHONE):
        page.set_viewport_size(size)
        view(page, case="c8")
        view(page, case="long", attempt=attempt)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert 0 < page.locator("#case [aria-current]").bounding_box()["y"] < size["height"] - 40


def test_answers_stand_side_by_side_and_fold_and_keep_their_form(page):
    view(page, case="long")
    answers = page.locator(".answers").first.locator(".text")
    boxes = [answer.bounding_box() for answer in answers.all()]
    assert len(boxes) == 4 and len({box["y"] for box in boxes}) == 1 and boxes[0]["height"] < 300
    page.locator(".said button").first.press("Enter")
    assert answers.first.bounding_box()["height"] > 1000

    view(page, case="code")
    assert answers.first.inner_text() == CODE and not page.is_visible(".said button")
    assert "mono" not in style(answers.first, "fontFamily")
    assert "mono" in style(answers.first.locator("code"), "fontFamily")

    view(page, case="markup")
    assert answers.first.inner_text() == MARKUP and page.locator("img, b b, h4 b").count() == 0

    view(page, case="arabic")
    left_of = """(node, place) => {
        const letter = new Range();
        letter.setStart(node.firstChild, place);
        letter.setEnd(node.firstChild, place + 1);
        return letter.getBoundingClientRect().left;
    }"""
    places = (len(HEBREW) - 1, len(HEBREW) - 2, len(HEBREW) + 1, len(HEBREW) + 2)
    mark, last_letter, first, second = (answers.first.evaluate(left_of, at) for at in places)
    assert mark < last_letter and first < second
    assert page.locator("#case .fields .prose", has_text=ARABIC).bounding_box()["width"] < 300


def test_intervals_say_their_confidence_and_p_values_whether_they_are_adjusted(page, sample):
    row = sample.report["comparisons"][0]
    text = page.inner_text("#arms")
    assert "Pass rate (95% interval)" in text and text.count("98.33% interval") == 6
    assert f"p = {row['p_adjusted']:.3f} adjusted for 3 arms" in text
    assert f"p = {row['p_value']:.3f} unadjusted" in text
    assert page.inner_text("main").count("p = ") == page.inner_text("main").count("adjusted")
    assert "99.17% interval" in page.inner_text("#ranking")
    assert "baseline (99.44% interval)" in page.inner_text("#slices")
    assert "baseline; 98.33% interval" in page.inner_text("#tries")


def test_the_keyboard_reaches_and_shows_everything(page):
    page.keyboard.press("/")
    for _ in range(2):
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert address(page)["arm"] == ARMS[0]
    for _ in range(7):
        assert style(page.locator(":focus"), "outlineStyle") == "solid"
        page.keyboard.press("Tab")
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(":focus") == address(page)["case"] == "c10"
    page.go_back()
    assert address(page)["case"] == ODD_ID

    light = style(page.locator("body"), "backgroundColor")
    page.press("#theme", "Enter")
    assert style(page.locator("body"), "backgroundColor") != light
    page.press("#theme", "Enter")
    assert style(page.locator("body"), "backgroundColor") == light


def test_a_phone_shows_all_the_money_and_every_case_without_scrolling_sideways(page):
    assert overprinted(page) == cut_off(page) == []
    page.set_viewport_size(PHONE)
    for case in ("unbroken", "markup", "c8"):
        view(page, case=case, sort="cost")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert not scrolls_sideways(page)
    assert overprinted(page) == cut_off(page) == []
    assert page.locator("#spend svg text").first.bounding_box()["height"] >= 12
    page.evaluate("scrollTo(0, 0)")
    tiles = page.locator(".tiles").bounding_box()
    assert tiles["y"] + tiles["height"] < PHONE["height"]
    page.reload()


def test_one_click_on_a_regressed_id_shows_both_answers_on_an_accessible_page(page, sample):
    page.goto(sample.against_url)
    rows = sample.against["against"]["comparisons"]
    changed = [row for row in rows if row["arm"] == ARMS[1]]
    assert view(page, arm=ARMS[0], since="regressed") == []
    for row in changed:
        for change in ("regressed", "improved"):
            assert view(page, arm=row["arm"], grader=row["grader"], since=change) == row[change]

    page.locator("#against .ids a", has_text="code").click()
    earlier, now = page.locator(".answers").first.locator(".answer").all()
    assert "Solved" in earlier.locator(".text").inner_text()
    assert "Solved" not in now.locator(".text").inner_text()
    assert "regressed" not in now.inner_text() and "courteous" in earlier.inner_text()
    change = f"regressed{ARMS[1]} on right: 2 of 2 → 0 of 2 graded repeats pass"
    assert page.locator("#case-body > .change").first.text_content() == change
    assert earlier.bounding_box()["y"] == now.bounding_box()["y"]
    page.select_option("[name=beside]", "arms")
    assert page.locator(".answers").first.locator("h4").all_inner_texts() == ARMS[:2]
    page.go_back()
    drop_repeats(page)
    assert accessibility_faults(page) == []

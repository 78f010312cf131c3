"""A real browser for the pages, and axe-core's check of what it shows."""

import asyncio
import atexit
import os
import shutil
from contextlib import contextmanager
from functools import cache

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}

needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)


@contextmanager
def chromium():
    """Playwright keeps an event loop running, so no run can be made in this process meanwhile."""
    browser, loop = _launched()
    with _running(loop):
        try:
            yield browser
        finally:
            for context in browser.contexts:
                context.close()


@cache
def _launched():
    """A launch costs more than most tests of a page, so a process makes only one."""
    from playwright.sync_api import sync_playwright

    playwright = sync_playwright().start()
    loop = asyncio.get_running_loop()
    atexit.register(_running(loop)(playwright.stop))
    with _running(loop):
        return playwright.chromium.launch(executable_path=CHROMIUM), loop


@contextmanager
def _running(loop):
    """Playwright's loop is suspended between its calls, so it can be put aside for another."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@contextmanager
def watched_page(browser, viewport=WIDE, **options):
    """It fails at its end if a script raised or logged, or if anything was fetched."""
    page = browser.new_page(viewport=viewport, **options)
    page.set_default_timeout(20_000)
    problems = []

    def note_a_fetch(request):
        if not request.is_navigation_request():
            problems.append(request.url)

    page.on("request", note_a_fetch)
    page.on("pageerror", lambda problem: problems.append(problem))
    page.on("console", lambda message: problems.append(message.text))
    yield page
    page.close()
    assert problems == []


def accessibility_faults(page):
    """All that axe-core finds, in the light scheme and in the dark. Only colours differ there."""
    from axe_playwright_python.sync_playwright import Axe

    axe = Axe()
    faults = []
    every_rule = {"rules": {"target-size": {"enabled": True}}}
    only_colours = {"runOnly": ["color-contrast", "link-in-text-block"]}
    for scheme, rules in (("light", every_rule), ("dark", only_colours)):
        page.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "preload": False, **rules}
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe.axe_script)
        violations = page.evaluate(
            "options => axe.run(options).then(results => results.violations)", options
        )
        for violation in violations:
            for node in violation["nodes"]:
                faults.append((scheme, violation["id"], node["html"], node["failureSummary"]))
    page.emulate_media(color_scheme="light")
    return faults


def drop_repeats(page):
    """Takes out all but the first few of a report's like parts, since axe-core is slow on each."""
    repeats = """tbody tr:nth-child(n + 4), tbody ~ tbody, .amounts li:nth-child(n + 3),
        #list > :nth-child(n + 5), .answers ~ .answers, .answer:nth-child(n + 4),
        .disagreement ~ .disagreement, .notes > :nth-child(n + 2), #tries .scroll ~ .scroll,
        #slices details ~ details, .transcript ~ .transcript, #judges .scroll ~ .scroll"""
    page.evaluate("css => document.querySelectorAll(css).forEach(node => node.remove())", repeats)


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")


def overprinted(page):
    """The pairs of texts in any chart whose boxes meet, and the texts that leave their card."""
    return page.evaluate("""() => [...document.querySelectorAll("svg")].flatMap((chart) => {
        const card = chart.closest(".card").getBoundingClientRect();
        const texts = [...chart.querySelectorAll("text")];
        return texts.flatMap((text, place) => {
            const one = text.getBoundingClientRect();
            if (one.left < card.left || one.right > card.right) return [[text.textContent]];
            return texts.slice(0, place).filter((earlier) => {
                const other = earlier.getBoundingClientRect();
                const across = one.left < other.right && other.left < one.right;
                return across && one.top < other.bottom && other.top < one.bottom;
            }).map((earlier) => [earlier.textContent, text.textContent]);
        });
    })""")


def cut_off(page):
    """The start of each table that must be scrolled sideways to be read."""
    return page.evaluate("""() => [...document.querySelectorAll(".scroll")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => box.innerText.slice(0, 40))""")

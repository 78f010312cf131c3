"""Measures how long the HTML report of many cases takes to write, to open and to filter.

Usage: uv run tests/benchmarks/page.py [PAGE ...]

With no page given, it grows the demo to 10,000 cases, and runs it, which takes a few minutes.
"""

import csv
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

EVALLEDGER = str(Path(sys.executable).with_name("evalledger"))
DEMO = Path(__file__).parents[2] / "cli" / "demo"
CASES = 10_000
TRIES = 5

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
SET_CONTROL = f"""async ([selector, value, event]) => {{
    const control = document.querySelector(selector);
    const began = performance.now();
    control.value = value;
    control.dispatchEvent(new Event(event));
    await {PAINTED};
    return (performance.now() - began) / 1000;
}}"""
FILTERS = {"arm": "new", "grader": "helpful", "result": "failed", "sort": "cost"}


def grown_demo(folder):
    with (DEMO / "tickets.csv").open(newline="") as file:
        tickets = list(csv.DictReader(file))
    with (folder / "tickets.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(tickets[0]))
        writer.writeheader()
        for number in range(CASES):
            ticket = tickets[number % len(tickets)]
            question = f"{ticket['question']} (order {number})"
            writer.writerow(ticket | {"id": f"T-{number}", "question": question})
    settings = re.sub(r"latency: [\d.]+", "latency: 0", (DEMO / "support.yaml").read_text())
    (folder / "support.yaml").write_text(settings)
    return folder / "support.yaml"


def written_page(folder):
    file = grown_demo(folder)
    run = [EVALLEDGER, "run", file, "--yes", "--limit-usd", "1000"]
    subprocess.run(run, capture_output=True, check=True)
    began = time.perf_counter()
    write = [EVALLEDGER, "report", file, "--html", folder / "report.html"]
    subprocess.run(write, capture_output=True, check=True)
    print(f"writing: {time.perf_counter() - began:.1f} s")
    return folder / "report.html"


def opening(browser, url):
    page = browser.new_page()
    began = time.perf_counter()
    page.goto(url)
    page.evaluate(PAINTED)
    seconds = time.perf_counter() - began
    assert page.locator("#list [aria-selected=true]").count() == 1
    return page, seconds


def one_try(browser, path):
    """Seconds, by what was done. Of the keys and the filters, it is the slowest."""
    url = path.resolve().as_uri()
    page, opened = opening(browser, url)
    query = "next-day delivery"
    keys = [["#search", query[:length], "input"] for length in range(1, len(query) + 1)]
    keys += [["#search", "nowhere to be found", "input"], ["#search", "", "input"]]
    seconds = {"opening": opened, "a key": max(page.evaluate(SET_CONTROL, key) for key in keys)}
    # A page from an earlier release has no such filters, and no links to cases.
    if page.locator("#filters").count():
        choices = [[f"[name={name}]", value, "change"] for name, value in FILTERS.items()]
        seconds["a filter"] = max(page.evaluate(SET_CONTROL, choice) for choice in choices)
        page.close()
        page, seconds["opening a link"] = opening(browser, f"{url}#q=order&case=T-{CASES - 50}")
        assert page.inner_text("#case-name") == f"T-{CASES - 50}"
    page.close()
    return seconds


def measure(paths):
    """The pages take turns, so that a busy spell slows them alike."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tries = [[one_try(browser, path) for path in paths] for _ in range(TRIES)]
    for path, results in zip(paths, zip(*tries, strict=True), strict=True):
        print(f"{path.name}, {path.stat().st_size / 1e6:.0f} MB")
        for action in results[0]:
            print(f"  {action}: {statistics.median(each[action] for each in results):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(list(map(Path, sys.argv[1:])) or [written_page(Path(scratch))])

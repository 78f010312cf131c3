"""What the demo says. Its reader has not seen evalledger before."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...projections.views.report import Report
from . import words
from .layout.blocks import GAP, Block, Paragraph
from .report.decision import decision_paragraphs
from .report.report import score_tables, title

_HOW_TO_READ = (
    "key_fact looks for a phrase in each answer, and helpful asks two LLM judges. Ranges are 95% "
    "intervals. Cost is per case, then per answer that passed."
)


def introduction(file: Path) -> str:
    return (
        "Is a new support prompt, on a cheaper model, as good as the current one?\n"
        f"Running {file} on simulated models: no key, no network.\n"
    )


def demo_blocks(report: Report) -> Iterator[Block]:
    """The start of the report. `evalledger report` adds the panel, and how far judges agree."""
    yield title(report)
    yield from decision_paragraphs(report)
    yield GAP
    yield from score_tables(report)
    yield GAP
    yield Paragraph(_HOW_TO_READ, "quiet")
    yield Paragraph(words.spent(report.spend), "title", lead="spent")
    warnings = [notice for notice in report.warnings if notice.code != "simulated"]
    yield from words.warning_paragraphs(warnings)


def things_to_try(first: Sequence[str], python: str) -> str:
    """`first` are the commands that the rest depend on."""
    setting_up = "\n  ".join(first)
    return f"""
To try next, write a web page with every answer and what it cost:
  {setting_up}
  evalledger report support.yaml --html report.html
Edit a prompt in support.yaml, run only what changed, and see what got worse:
  evalledger run support.yaml
  evalledger report support.yaml --against previous
Start afresh, stop at a limit, and resume without paying twice:
  evalledger run support.yaml --journal .evalledger/again --limit-usd 0.08
  evalledger run support.yaml --journal .evalledger/again
Put any program under a limit, such as this agent that is stuck in a loop:
  evalledger meter --file support.yaml --limit-usd 0.002 -- {python} agent.py
To write your own experiment, follow docs/first-experiment.md."""

"""Tells a model's reasoning from its answer, where both come as one text.

Reasoning runs from an opening mark to the closing mark of the same kind. Some servers put the
opening mark in the prompt, so a closing mark with none before it ends reasoning that began with the
text. An opening mark that is never closed means that the model did not come back to its answer.

An answer may also be about such marks. One that stands in code or in quotation marks, or that is
spoken of as a word, is text like any other.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..files.jsontext import dump, map_text, parse_or_none

_NAME = r"""
    (?: \w{1,12}: )?    # A vendor's prefix, as in <seed:think>.
    (?: think(?:ing)? | thoughts? | reasoning | scratch_?pad | inner_monologue
      | (?:thought|thinking)_process | chain_of_thought )
"""
_MARK = re.compile(
    rf"""
      < \|? (?P<slash>/)? (?P<name>{_NAME}) (?: \s [^<>\n]{{0,80}} )? \|? >
    | [\[◁] (?P<bracket_slash>/)? think [\]▷]                       # Mistral's, and Kimi's.
    | <\| (?P<edge> begin | start | end ) _ (?: of_thought | thinking ) \|>
    | <\|channel>thought | (?P<gemma_end> <channel\|> )
    | <\|channel\|>analysis<\|message\|> | (?P<final> <\|channel\|>final<\|message\|> )  # gpt-oss.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_START_OF_MARK = re.compile(r"[<\[◁]")
"""It is found many times faster than a whole mark, and most text has none."""
# These marks are ordinary words, so they count only as a pair that opens the text.
_OPENING_BLOCK = re.compile(
    r"""
      \A analysis .* assistantfinal     # gpt-oss, where a server drops its special tokens.
    | \A \s*+ Thinking\.\.\. \r?\n .*? \.\.\.done[ ]thinking\.           # Ollama's command line.
    | \A \s*+ <details [ ] type="reasoning" .*? </details>               # Open WebUI.
    """,
    re.VERBOSE | re.DOTALL,
)
# What those models put around the answer itself.
_ANSWER_WRAPPER = re.compile(
    r"<\|(?:(?:begin|start|end)_(?:of_solution|response)|return|end)\|>", re.IGNORECASE
)
_FENCE_LINE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_SPOKEN_OF = re.compile(r" (?:tag|token|block|element|marker)s?\b")
# A short quotation or piece of inline code that starts with a mark, as in `<think>...</think>`.
_QUOTED_MARK = re.compile(r"""(?<![^\s(\[])([`'"])[<\[◁][^\n]{1,80}?\1""")
_KIND_OF_OTHER_MARKS = "think"


class _Mark(Struct, frozen=True):
    kind: str
    closes: bool
    start: int
    end: int


def without_reasoning(answer: Any) -> Any:
    """The answer itself if it holds none. In data, each string is looked at."""
    if not isinstance(answer, str):
        return map_text(answer, without_reasoning)
    if not _has_mark(answer) and not _OPENING_BLOCK.match(answer):
        return answer
    data = parse_or_none(answer)
    if isinstance(data, dict | list):
        # The marks are inside its strings, and a cut across those would break it.
        without = without_reasoning(data)
        return answer if without == data else dump(without)
    said = _outside_reasoning(_OPENING_BLOCK.sub("", answer))
    if said == answer:
        return answer
    return _ANSWER_WRAPPER.sub("", said).strip()


def is_only_reasoning(answer: Any) -> bool:
    if not isinstance(answer, str) or not answer:
        return False
    return not without_reasoning(answer)


def names_a_mark(*settings: object) -> bool:
    """Whether a grader's own words name a mark of reasoning, and so ask to see it."""
    # A pattern may escape any of a mark's characters.
    return _has_mark(repr(settings).replace("\\", ""))


def _has_mark(text: str) -> bool:
    first = _START_OF_MARK.search(text)
    return first is not None and _MARK.search(text, first.start()) is not None


def _outside_reasoning(text: str) -> str:
    kept: list[str] = []
    position = 0
    opened: _Mark | None = None
    for mark in _marks(text):
        if opened is None and mark.closes:
            kept = []
            position = mark.end
        elif opened is None:
            opened = mark
        elif mark.closes and mark.kind == opened.kind:
            kept.append(text[position : opened.start])
            position = mark.end
            opened = None
    if opened is None or _is_a_word(text, opened):
        kept.append(text[position:])
    else:
        kept.append(text[position : opened.start])
    # A line break stands where reasoning did, so that 4 before it and 2 after it are not 42.
    return "\n".join(filter(None, kept))


def _marks(text: str) -> Iterator[_Mark]:
    fences = [fence.start() for fence in _FENCE_LINE.finditer(text)]
    if len(fences) % 2:
        fences = []  # One was left open, so there is no telling what is code.
    quotations: list[int] = []
    for quotation in _QUOTED_MARK.finditer(text):
        quotations += quotation.span()
    for match in _MARK.finditer(text):
        if _is_between(fences, match.start()) or _is_between(quotations, match.start()):
            continue
        if not _SPOKEN_OF.match(text, match.end()):
            yield _mark_of(match)


def _is_between(edges: list[int], position: int) -> bool:
    """`edges` are the starts and ends of some stretches of text, in order."""
    return bisect(edges, position) % 2 == 1


def _mark_of(match: re.Match[str]) -> _Mark:
    kind = (match["name"] or _KIND_OF_OTHER_MARKS).lower()
    closing_parts = match.group("slash", "bracket_slash", "gemma_end", "final")
    closes = any(closing_parts) or (match["edge"] or "").lower() == "end"
    return _Mark(kind, closes, match.start(), match.end())


def _is_a_word(text: str, opening: _Mark) -> bool:
    """As in "begin with <think>, then...": within a sentence, and with no text set against it."""
    line_start = text.rfind("\n", 0, opening.start) + 1
    if not text[line_start : opening.start].strip():
        return False
    return text[opening.end : opening.end + 1] in ("", " ", ".", ",", ";", ":", ")")

"""What `verify` checks of images, tools, and answers that end in calls to tools."""

import binascii
from base64 import b64decode
from collections.abc import Iterator

from ....journal.events import ImageStored, ToolFinished, ToolStarted, UnitWritten
from ....journal.units import Answer, digest_of_answer
from ....projections.folds.state import State
from ....projections.folds.texts import Texts, as_text
from ...files.images import digest_of_image
from ...work.tools.tool_calls import answer_of_calls, read_own_turn


def image_problems(image: ImageStored) -> Iterator[str]:
    try:
        is_whole = digest_of_image(b64decode(image.base64)) == image.digest
    except (binascii.Error, ValueError):
        is_whole = False
    if not is_whole:
        yield "its image is not the one that its digest is of"


def tool_problems(state: State, event: ToolStarted | ToolFinished) -> Iterator[str]:
    run = state.tool_runs.by_key.get(event.key)
    if run and run.finished:
        yield "a finished tool was run again"


def loop_problems(state: State, texts: Texts, written: UnitWritten) -> Iterator[str]:
    answer = written.unit
    assert isinstance(answer, Answer)
    for key in answer.tool_runs or ():
        if not state.tool_runs.by_key[key].finished:
            yield "it rests on a tool that never finished"
    if not answer.ends_in_calls:
        return
    completion = texts.completion(answer.attempts[-1])
    assert completion is not None and completion.reply is not None
    endpoint = state.ledger.endpoint_of(state.ledger.entries[completion.attempt])
    expected = answer_of_calls(completion.reply.text, read_own_turn(endpoint, completion).calls)
    if written.value != expected or answer.digest != digest_of_answer(as_text(expected)):
        yield "the answer is not the tool calls in its saved reply"

"""`api_key_command`: a program that prints a model's key. It is never run through a shell.

Its arguments and its output may each hold a key, so no message quotes either.
"""

import re
from collections.abc import Mapping, Sequence

from ....journal.events import REDACTED, Exchange
from ...errors import InputError, Place
from ..command import Command, find_from
from ..secrets.credentials import looks_generated
from ..secrets.secrets import Secrets

LONGEST_WAIT = 60.0
_LONGEST_KEY = 16_384
"""Servers take no longer a header."""
_SHOWN_STDERR_CHARACTERS = 400
_KEY = re.compile(r"[!-~]+")
_WORD = re.compile(r"[\w.+~=-]+")


class KeyCommand:
    def __init__(
        self, place: Place, arguments: Sequence[str], variables: Mapping[str, str] | None = None
    ) -> None:
        """`place` is the model's. Raises InputError if there is no such program."""
        self.arguments = tuple(arguments)
        self._place = place.at("api_key_command")
        self._variables = variables
        if not find_from(place.folder, arguments[0]):
            raise self._place.error(
                f'there is no program "{arguments[0]}" to run. Install it, or give its path.'
            )
        self._command = Command(self._place, arguments, place.folder)
        self._command.prepare()

    async def run(self, secrets: Secrets, timeout: float) -> str:
        """The key, which is protected from here on. Raises InputError."""
        ended = await self._command.run("", min(timeout, LONGEST_WAIT), self._variables)
        key = ended.body.removeprefix("\ufeff").strip()
        if problem := _problem_with(ended, key):
            raise self._place.error(f"{problem}{_what_it_said(ended, key, secrets)}")
        secrets.protect(key, "api_key_command")
        return key

    def refused_again(self, message: str) -> InputError:
        return self._place.error(f"a fresh key from this command was refused too: {message}")


def _problem_with(ended: Exchange, printed: str) -> str | None:
    if ended.status is None:
        return ended.error if ended.unsent else f"{ended.error}. It cannot ask for any input"
    if ended.status != 0:
        return f"the command exited with {ended.status}"
    if not printed:
        return "the command printed nothing. It must print the key"
    if (lines := len(printed.splitlines())) > 1:
        return f"the command printed {lines} lines. It must print only the key"
    if len(printed) > _LONGEST_KEY or not _KEY.fullmatch(printed):
        return "what the command printed is no key. It must print one word of plain ASCII"
    return None


def _what_it_said(ended: Exchange, printed: str, secrets: Secrets) -> str:
    """The end of its standard error, less any word that could be a key."""
    if ended.status is None or not ended.error.strip():
        return "."
    printed_words = set(_WORD.findall(printed))

    def unless_a_key(word: re.Match[str]) -> str:
        may_be_a_key = word[0].strip(".") in printed_words or looks_generated(word[0])
        return REDACTED if may_be_a_key else word[0]

    said = _WORD.sub(unless_a_key, secrets.scrub_error(ended.error))
    return f". It said: {' '.join(said.split())[-_SHOWN_STDERR_CHARACTERS:]}"

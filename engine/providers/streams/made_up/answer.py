"""What a simulated reply says, before it is put into a format."""

import re
from typing import Literal

from msgspec import Struct

MadeUpEnding = Literal["complete", "truncated", "refused", "filtered"]

CREATED = 1_700_000_000
_FRAGMENT = re.compile(r".{1,24}", re.DOTALL)


class Answer(Struct, frozen=True):
    model: str
    id: str
    text: str
    """With a tool, the JSON of its arguments."""
    tool: str | None
    ending: MadeUpEnding
    choices: int
    input_tokens: int
    output_tokens: int

    @property
    def fragments(self) -> list[str]:
        return _FRAGMENT.findall(self.text)

    def reason(self, **words: str) -> str:
        return words["tool" if self.tool else self.ending]

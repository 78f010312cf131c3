"""How each format's events add up to one reply. An event may be of any shape.

Fragments are gathered first and joined once, which keeps a long stream linear. A count of tokens
that came before the last of the output is left out, since it would settle the call too low.
"""

from collections.abc import Callable

from ....files.jsontext import Fields
from ..progress import Event
from . import anthropic, chat, gemini, responses

BY_WIRE: dict[str, Callable[[list[Event]], Fields]] = {
    "openai-chat": chat.reply_of,
    "openai-responses": responses.reply_of,
    "anthropic": anthropic.reply_of,
    "gemini": gemini.reply_of,
}

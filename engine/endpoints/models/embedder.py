"""A provider's embedding model, and a simulated one. A request is one text, with no output."""

import re
import zlib
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ....journal.events import AttemptCompleted, Exchange
from ....journal.prices import Price
from ...errors import Place
from ...experiment.requests import wire_of
from ...experiment.settings import ModelSettings
from ...files import jsontext
from ...providers.conversation import Message
from ...providers.formats import gemini_embeddings
from ...providers.known_models import embeds
from ...providers.presets import family_of
from ...providers.relayed.sizing import bounds_of_embeddings
from ...providers.vectors import packed
from ..endpoint import Attempt, Request
from ..secrets.secrets import Secrets
from .holds import ModelHolds
from .model import ModelEndpoint
from .simulated import SimulatedEndpoint, simulated_tokens
from .spellings import Spelling

_WITHOUT_EMBEDDINGS = ("anthropic", "deepseek", "groq", "bedrock", "vertex")
"""The last two have them only in formats of their own, away from the routes that we call."""
_EXAMPLE_NAMES = {"gemini": "gemini-embedding-2", "openrouter": "openai/text-embedding-3-small"}
_WITH_TELLING_NAMES = ("openai", "openai-responses", "gemini")
"""Each of their embedding models says so in its name."""
_CHAT_FAMILIES = ("openai", "anthropic", "google", "deepseek", "xai")

_SIMULATED_DIMENSIONS = 1024
# One character of Chinese or Japanese, which have no spaces, or else a word.
# It is slow to compile, so that is left to its first use.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


def why_it_cannot_embed(model: ModelSettings) -> str | None:
    """Worded to follow the model's name. A rehearsal's stand-in answers for the real model."""
    if model.command:
        return "is a command, which gives no embeddings. Name a provider's embedding model"
    provider = model.provider
    if provider == "simulated":
        provider = model.simulate.prices_of if model.simulate else None
    if provider is None:
        return None
    if provider in _WITHOUT_EMBEDDINGS or model.wire == "anthropic":
        return (
            f"is reached through an API with no embeddings ({model.wire or provider}). Name an "
            "embedding model of openai, azure, gemini, openrouter or an openai-compatible server"
        )
    # A deployment's own name says nothing of the model behind it.
    name = model.price if isinstance(model.price, str) else model.name or ""
    # A stand-in does not know whether its model is at an address of the user's own.
    names_tell = model.provider in _WITH_TELLING_NAMES and not model.base_url
    if not embeds(name) and (names_tell or family_of(name) in _CHAT_FAMILIES):
        example = _EXAMPLE_NAMES.get(provider, "text-embedding-3-small")
        return f"is {name}, which is not an embedding model. Name one, such as {example}"
    return None


class Embedder(ModelEndpoint):
    def __init__(
        self,
        place: Place,
        name: str,
        model: ModelSettings,
        price: Price | None,
        secrets: Secrets,
        earlier: Sequence[Spelling] = (),
    ) -> None:
        wire = "gemini-embeddings"
        params = model.params
        # Gemini's own OpenAI-shaped route gives no usage, so it is taken only to another server.
        if wire_of(model) != "gemini" and (model.provider != "gemini" or model.base_url):
            wire = "openai-embeddings"
            params = {"encoding_format": "base64"} | params  # A quarter of the size of a list.
        embedding = replace(model, wire=wire, params=params, max_tokens=None, structured=None)
        super().__init__(place, name, embedding, price, secrets, earlier)
        self.max_tokens = 0

    def request_for(self, text: str) -> Request:
        return self.request([Message.of_text("user", text)])

    def may_have_cut(self, text: str, completion: AttemptCompleted) -> bool:
        """Whether the vector may be that of only the start of the text."""
        if self.frozen.wire != "gemini-embeddings":
            return False
        return gemini_embeddings.may_have_cut(self.frozen.name or "", text, completion.usage)

    def _holds_at(self, price: Price | None) -> ModelHolds:
        bounds = bounds_of_embeddings(self._params)
        return ModelHolds(bounds, price, self._preset.usual_tiers, self.max_usd)


class SimulatedEmbedder(SimulatedEndpoint, Embedder):
    """Its vector counts a text's words, so texts are as close as their words are alike."""

    def _reply(self, attempt: Attempt, fault: str | None) -> Exchange:
        [text] = jsontext.parse(attempt.call.request.text)["input"]
        vector = [0.0] * _SIMULATED_DIMENSIONS
        if fault != "unreadable":
            for word in re.findall(_WORD, text.casefold()) or [text]:
                vector[zlib.crc32(word.encode()) % _SIMULATED_DIMENSIONS] += 1
        body: dict[str, Any] = {
            "model": f"simulated/{self._model.name or 'model'}",
            "data": [{"index": 0, "embedding": packed(vector)}],
        }
        if fault != "no_usage":
            body["usage"] = {"prompt_tokens": simulated_tokens(text)}
        return Exchange(200, {"x-request-id": f"simulated-{attempt.id}"}, jsontext.dump(body))

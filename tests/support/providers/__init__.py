"""OpenAI, Anthropic and Gemini on loopback, with a bill of their own.

Nothing here imports the product, so what it counts is independent evidence.

    providers.script = lambda request: Behaviour(text="Paris", cached_tokens=5)
    ...  # Run a client with `providers.environment()`.
    assert spent == providers.bill()

`batches.py` describes the batch routes and their switches.
"""

from .batches import Fate
from .billing import Tokens
from .exchange import Behaviour, Request
from .server import Providers

__all__ = ["Behaviour", "Fate", "Providers", "Request", "Tokens"]

"""What a model's request can be billed for besides its bytes: images, tools and kept reasoning."""

from ...experiment.settings import ModelSettings
from ...providers.conversation import held_images, images_in
from ...providers.formats.anthropic import HIDDEN_TOOL_PROMPT
from ...providers.image_tokens import UNDOCUMENTED, ImageTokens, image_tokens
from ...providers.wire import Ask
from ..endpoint import Attached


def tokens_of_an_image(model: ModelSettings) -> ImageTokens | None:
    assert model.provider is not None
    provider = model.simulate.prices_of if model.simulate else None
    # A deployment's own name says nothing of the model behind it.
    names = [model.price] if isinstance(model.price, str) else []
    for name in (*names, model.name or ""):
        if tokens := image_tokens(provider or model.provider, name):
            return tokens
    return None


def attached_to(ask: Ask, model: ModelSettings) -> Attached:
    parts = list(images_in(ask.messages))
    most = sum(message.echo_tokens for message in ask.messages)
    if ask.tools and "claude" in f"{model.name} {model.price}".lower():
        most += HIDDEN_TOOL_PROMPT  # Through a gateway too.
    if not parts:
        return Attached(most_tokens=most)
    documented = tokens_of_an_image(model)
    each = documented or UNDOCUMENTED
    return Attached(
        most_tokens=most + len(parts) * each.most,
        usual_tokens=len(parts) * each.usual,
        images=tuple(held_images(ask.messages)),
        is_in_doubt=documented is None,
    )

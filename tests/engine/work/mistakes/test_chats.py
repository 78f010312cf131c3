import pytest

from evalledger.engine.experiment.settings import ArmSettings, ModelSettings
from evalledger.engine.providers.conversation import Image, ImagePart, Message
from evalledger.engine.work.mistakes.chats import mistakes_in

ASKING = Message.of_text("user", "Well?")
SYSTEM = Message.of_text("system", "Now in French.")


def showing(source):
    return [Message("user", (ImagePart(source),))]


@pytest.mark.parametrize(
    ("turns", "provider", "said"),
    [
        ([ASKING, SYSTEM, ASKING], "gemini", "after the chat has begun"),
        ([Message.of_text("user", " ")], "anthropic", "a turn with no text"),
        (showing(Image("d", "image/png", 4_000_000, bytes)), "anthropic", "over 3.75 MB"),
        (showing(Image("d", "image/gif", 1, bytes)), "gemini", "a GIF"),
        (showing("https://example.com/a.png"), "bedrock", "by its URL"),
    ],
)
def test_what_only_some_providers_would_not_take_is_warned_of_there(turns, provider, said):
    def mistakes(provider):
        model = ModelSettings(provider=provider, name="anthropic.claude-haiku-4-5")
        return list(mistakes_in([SYSTEM, *turns], ArmSettings(), model))

    [mistake] = mistakes(provider)
    assert said in mistake.message and not mistakes("openai")

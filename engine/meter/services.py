"""The three APIs that the meter serves, and the variables by which programs find each."""

from typing import Literal

from msgspec import Struct

from ..providers.presets import URL_VARIABLES

ServiceName = Literal["openai", "anthropic", "gemini"]
"""Each is also the name of its provider's preset, and the first part of its paths at the meter."""


class Service(Struct, frozen=True):
    url_variables: dict[str, str]
    """The usual one first. With each is what its clients expect at the end of the base URL."""
    key_variables: tuple[str, ...]
    """The usual one first."""

    @property
    def url_variable(self) -> str:
        return next(iter(self.url_variables))


SERVICES: dict[ServiceName, Service] = {
    "openai": Service(URL_VARIABLES["openai"], ("OPENAI_API_KEY", "CODEX_API_KEY")),
    "anthropic": Service(URL_VARIABLES["anthropic"], ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
    "gemini": Service(URL_VARIABLES["gemini"], ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
}


def service_of_wire(wire: str) -> ServiceName:
    return next(name for name in SERVICES if wire.startswith(name))

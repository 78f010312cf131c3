"""Secrets come from the environment, and are removed from everything that is recorded or shown."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from ..errors import KeyPath
from ..files.jsontext import as_dict, as_str, map_text, storable_text
from ..files.yaml_file import YamlFile

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_WORDS = r"(key|token|secret|passw|auth|credential|cookie|signature)"
# Within a name's last word, or as the start of another, which leaves out the likes of x-portkey-provider.
_SENSITIVE = re.compile(rf"{_WORDS}[^-_]*$|(^|[-_]|api){_WORDS}", re.IGNORECASE)
_USUAL_SECRET = re.compile(r"(_KEY|_TOKEN|_SECRET|PASSWORD)$")
_SHORTEST = 8
"""Placeholders such as "none" are no secret, and removing them would damage answers."""
_SHORTEST_UNNAMED = 12
"""For a variable that nothing names as a secret. It may well hold a word such as "production"."""


class Secrets:
    def __init__(self, file: YamlFile, settings: Any) -> None:
        """`settings` is plain data."""
        self._file = file
        self._values: list[str] = []
        # Users' programs inherit the environment, and may print any key in it.
        for name, value in os.environ.items():
            if _USUAL_SECRET.search(name) and len(value) >= 2 * _SHORTEST:
                self._protect(value.strip())
        self._protect_named_in(settings)

    def _protect_named_in(self, settings: Any) -> None:
        """From the start, since a model that this run never calls has a key all the same."""
        section = as_dict(settings)
        texts = {
            "": section.get("base_url") or section.get("url"),
            **as_dict(section.get("headers")),
        }
        for header, text in (
            (header, text) for header, text in texts.items() if isinstance(text, str)
        ):
            if _SENSITIVE.search(header):
                self._protect(
                    _VARIABLE.sub(lambda m: os.environ.get(m[1], "").strip(), text).rpartition(" ")[
                        2
                    ]
                )
            for name in _VARIABLE.findall(text):
                value = os.environ.get(name, "").strip()
                if (
                    _SENSITIVE.search(header)
                    or _SENSITIVE.search(name)
                    or (header and len(value) >= _SHORTEST_UNNAMED)
                ):
                    self._protect(value)
        self._protect(os.environ.get(as_str(section.get("api_key_env")) or "", "").strip())
        for value in section.values():
            self._protect_named_in(value)

    def variable(self, place: KeyPath, name: str) -> str:
        value = os.environ.get(name, "").strip()
        if not value:
            raise self._file.error(
                place, f"the environment variable {name} is not set. Run  export {name}=..."
            )
        if not (value.isascii() and value.isprintable()):
            raise self._file.error(
                place, f"{name} holds a line break or a non-ASCII character. Set it again."
            )
        return value

    def key(self, place: KeyPath, name: str) -> str:
        self._protect(value := self.variable(place, name))
        return value

    def expand(self, place: KeyPath, text: str) -> str:
        """Fill in every `${NAME}`, just before sending."""
        return _VARIABLE.sub(lambda found: self.variable(place, found[1]), text)

    def public_url(self, place: KeyPath, url: str) -> str:
        """Fill in the variables that are not secrets, since they say where a call goes."""
        url = self._public(place, url.strip())
        try:
            parts = urlsplit(url)
            port_is_valid = "{" in parts.netloc or parts.port is None or parts.port >= 0
        except ValueError:
            raise self._file.error(place, "this is not a valid URL.") from None
        if parts.scheme not in ("http", "https") or not parts.hostname or not port_is_valid:
            raise self._file.error(place, "give a URL that starts with http:// or https://.")
        literal = [v for k, v in parse_qsl(parts.query) if _SENSITIVE.search(k) and "{" not in v]
        if literal or "@" in parts.netloc:
            raise self._file.error(
                place, "the URL holds a secret. Send it in headers, or write ${API_KEY}."
            )
        return url

    def headers(self, place: KeyPath, headers: Mapping[str, str]) -> dict[str, str]:
        filled: dict[str, str] = {}
        for name, text in headers.items():
            value = filled[name.lower()] = self.expand((*place, name), text).strip()
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or not re.fullmatch(
                r"[ -~]*", value
            ):
                raise self._file.error((*place, name), "a header must be plain ASCII on one line.")
        return filled

    def public_headers(self, place: KeyPath, headers: Mapping[str, str]) -> dict[str, str]:
        """The headers that can change a reply. A new key does not make a new call."""
        return {
            k.lower(): self._public((*place, k), text)
            for k, text in headers.items()
            if not _SENSITIVE.search(k)
        }

    def _public(self, place: KeyPath, text: str) -> str:
        return _VARIABLE.sub(
            lambda m: m[0] if _SENSITIVE.search(m[1]) else self.variable(place, m[1]), text
        )

    def scrub(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, "[redacted]")
        return storable_text(text)

    def scrub_value(self, value: Any) -> Any:
        return map_text(value, self.scrub)

    def _protect(self, value: str) -> None:
        if len(value) >= _SHORTEST and value not in self._values:
            in_json = json.dumps(value)[1:-1]
            forms = {value, in_json, in_json.replace("/", "\\/"), quote(value, safe="")}
            self._values = sorted({*self._values, *forms}, key=len, reverse=True)


def without_secrets(settings: Any) -> Any:
    """Settings as plain data, less any secret that was typed straight into a header."""
    kept = {key: without_secrets(value) for key, value in as_dict(settings).items()}
    for name, value in as_dict(kept.get("headers")).items():
        if _SENSITIVE.search(name) and not _VARIABLE.search(str(value)):
            kept["headers"][name] = "[redacted]"
    return kept or settings

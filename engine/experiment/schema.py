"""The JSON Schema of the experiment file, for editors."""

import re
from typing import Any, cast

import msgspec

from .settings import Settings


def experiment_schema() -> dict[str, Any]:
    text = msgspec.json.encode(msgspec.json.schema(Settings)).decode()
    # Editors show these names, and other schemas may refer to them: `Arm`, not `ArmSettings`.
    text = re.sub(r'(?<=\w)Settings"', '"', text)
    schema = _loosened(msgspec.json.decode(text))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _loosened(node: Any) -> Any:
    """The reader takes `$25` for a number, `42` for text, and one item for a list."""
    if isinstance(node, list):
        return [_loosened(item) for item in cast(list[Any], node)]
    if not isinstance(node, dict):
        return node
    schema = {key: _loosened(value) for key, value in cast(dict[str, Any], node).items()}
    match schema.get("type"):
        case "string" if schema.get("format") == "decimal":
            return {"type": ["number", "string"]}
        case "string":
            return schema | {"type": ["string", "number", "boolean"]}
        case "integer" | "number" | "boolean":
            return schema | {"type": [schema["type"], "string"]}
        case "array":
            return schema | {"type": ["array", "string", "number"]}
        case _:
            return schema

"""The JSON Schema of the experiment file, for editors."""

import re
from typing import Any

import msgspec

from ..files.jsontext import as_dict, as_list
from .settings import Settings


def experiment_schema() -> dict[str, Any]:
    text = msgspec.json.encode(msgspec.json.schema(Settings)).decode()
    # Editors show these names, and other schemas may refer to them: `Arm`, not `ArmSettings`.
    text = re.sub(r'(?<=\w)Settings"', '"', text)
    schema = _loosened(msgspec.json.decode(text))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _loosened(node: Any) -> Any:
    """The reader takes `$25` for a number, `42` for text, and one item for a list."""
    if items := as_list(node):
        return [_loosened(item) for item in items]
    schema = {key: _loosened(value) for key, value in as_dict(node).items()}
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
            return schema or node

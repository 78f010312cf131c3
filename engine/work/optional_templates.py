"""Templates that a section may leave out, such as a system prompt."""

from ..errors import Place
from ..experiment.templates import Template


def optional_template(place: Place, source: str | None, *given: str) -> Template | None:
    return None if source is None else Template(place, source, *given)


def fields_of(*templates: Template | None) -> list[str]:
    """The fields of a case that the templates use, in order."""
    fields: list[str] = []
    for template in templates:
        if template:
            fields += template.fields
    return fields

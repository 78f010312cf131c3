"""A template as Jinja2 compiles and fills it. Only one that is not plain needs this."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from ...files.jsontext import storable_text
from .expressions import (
    TEXT,
    URL,
    fields_through_case,
    read_cells_as_compared,
    variables_always_shown,
)
from .limits import count_steps, within_limits

Rewrite = Callable[[nodes.Template], nodes.Template]


class CompiledTemplate:
    def __init__(self, source: str, url: bool, rewrite: Rewrite | None) -> None:
        environment = URL if url else TEXT
        tree = TEXT.parse(source)
        read_cells_as_compared(tree)
        if rewrite:
            tree = rewrite(tree)
        count_steps(tree)
        tree.set_environment(environment)
        self._template = environment.from_string(tree)
        undeclared = meta.find_undeclared_variables(tree)
        self.variables = [
            each.name for each in tree.find_all(nodes.Name) if each.name in undeclared
        ]
        """In order of appearance."""
        self.always_shown = [name for name in variables_always_shown(tree) if name in undeclared]
        self.through_case = fields_through_case(tree)

    def render(self, values: dict[str, Any]) -> str:
        return storable_text(within_limits(self._template.render, values))


@lru_cache(maxsize=256)
def compiled(source: str, url: bool, rewrite: Rewrite | None) -> CompiledTemplate:
    """Raises ValueError, with what is wrong and its cure.

    It is slow, and each check of a prompt makes a template of its own.
    """
    try:
        return CompiledTemplate(source, url, rewrite)
    except (RecursionError, SyntaxError):  # The second is Python's, for too many nested loops.
        raise ValueError("the template is nested too deeply. Simplify it.") from None
    except (jinja2.TemplateSyntaxError, ValueError) as error:
        cure = "Write a literal {{ or {# inside {% raw %}...{% endraw %}."
        if isinstance(error, jinja2.TemplateAssertionError) and "No filter" in str(error):
            cure = "The filters are Jinja's own, with fromjson and shuffle, and no random."
        raise ValueError(f"the template is not valid: {as_sentence(error)} {cure}") from None


def is_about_a_missing_name(error: Exception) -> bool:
    return isinstance(error, jinja2.UndefinedError)


def as_sentence(error: Exception) -> str:
    return (str(error) or type(error).__name__).removesuffix(".") + "."

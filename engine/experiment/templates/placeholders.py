"""Fields that a template names in another tool's way, such as `{question}`, and so never fills."""

import re
from collections.abc import Iterable, Iterator

from ....projections.formatting import Notice
from ...files.names import fold
from .plain import plain_pieces

_PLACEHOLDER = re.compile(
    r"""
      (?P<latex> \\[A-Za-z]+ (?: \{ [^{}]* \} )+ | [_^] \{ \w \} )  # \boxed{x} or a^{n} is none.
    | [$\#]? \{ \s* (?: (?:case|item|row|doc|vars) \. )?
        (?P<braced> \w[\w\ -]{0,80} ) (?: [.!\[][^{}\s]{1,80} | :[^{}\s]{1,8} )? \s* \}
    | % \( (?P<percent> \w+ ) \) s
    | \$ (?P<dollar> \w{3,}+ ) (?! \$ )
    """,
    re.VERBOSE,
)
# These are more often tags or headings, so they count only in a prompt that uses no field.
_BRACKETED = re.compile(r"<+(?P<angled>\w[\w -]{0,80})>+|\[+(?P<square>\w[\w -]{0,80})\]+")


def unfilled(source: str, columns: Iterable[str], brackets_too: bool = False) -> dict[str, str]:
    """The column that each placeholder names, by the placeholder as it is written."""
    column_by_folded = {fold(column): column for column in columns}
    patterns = [_PLACEHOLDER, _BRACKETED] if brackets_too else [_PLACEHOLDER]
    found: dict[str, str] = {}
    for text in _literal_texts(source):
        for pattern in patterns:
            for match in pattern.finditer(text):
                name = fold(match[match.lastgroup or 0])
                if name in column_by_folded:
                    found[match[0]] = column_by_folded[name]
    return found


def unfilled_notices(where: str, source: str, columns: Iterable[str]) -> Iterator[Notice]:
    if found := unfilled(source, columns):
        literal = "If the text is meant as it is, put it inside {% raw %}...{% endraw %}."
        yield Notice("unfilled_field", f"{where}: {how_to_fill(found)} {literal}")


def how_to_fill(found: dict[str, str]) -> str:
    written = " and ".join(found)
    right = " and ".join(dict.fromkeys(map(as_expression, found.values())))
    verb = "is" if len(found) == 1 else "are"
    return f"{written} {verb} not filled in. Write {right}."


def as_expression(column: str) -> str:
    if column.isidentifier():
        return f"{{{{ {column} }}}}"
    return f'{{{{ case["{column}"] }}}}'


def _literal_texts(source: str) -> Iterable[str]:
    if (pieces := plain_pieces(source)) is not None:
        return [piece.text for piece in pieces if not piece.is_variable]
    from .expressions import literal_texts

    return literal_texts(source)

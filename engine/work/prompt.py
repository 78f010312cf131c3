"""What an arm says to a model or a command: its turns, with their images."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from ..errors import InputError, Place, as_sentence
from ..experiment.cases import INPUT_FIELDS, Case
from ..experiment.images import ImageFinder
from ..experiment.settings import ArmSettings, TurnSettings
from ..experiment.templates.template import DataTemplate, Template, fields_of, optional_template
from ..experiment.turns import Filler, paired, read_turn, read_turns
from ..files.jsontext import as_list, dump, field_text
from ..providers.conversation import ImagePart, Message, Speaker


class Prompt:
    """A system prompt, if there is one, and one turn of text."""

    image_fields: Sequence[str] = ()

    def __init__(self, place: Place, settings: ArmSettings) -> None:
        self._system = optional_template(place.at("system"), settings.system)
        self._prompt = optional_template(place.at("prompt"), settings.prompt)
        self.fields = fields_of(self._system, self._prompt)
        """Those that its texts use."""

    def messages(self, case: Case) -> list[Message]:
        """Raises InputError."""
        opening = _turn("system", self._system, case)
        asking = _turn("user", self._prompt, case) or [Message.of_text("user", _input_of(case))]
        return opening + asking


class ChatPrompt(Prompt):
    """The system prompt comes first, then `messages`, and then the prompt as a user's turn."""

    def __init__(self, place: Place, settings: ArmSettings, finder: ImageFinder) -> None:
        super().__init__(place, settings)
        self._place = place
        self._turns = _turn_templates(place.at("messages"), settings.messages, finder)
        self._images = [
            _ImageTemplate(place.at("images", index), source, finder)
            for index, source in enumerate(settings.images)
        ]
        image_fields = [name for each in self._images for name in each.fields]
        for turns in self._turns:
            self.fields += turns.fields
            image_fields += turns.image_fields
        self.image_fields = image_fields

    def messages(self, case: Case) -> list[Message]:
        messages = _turn("system", self._system, case)
        messages += self._conversation(case)
        messages += _turn("user", self._prompt, case)
        try:
            images = [image for each in self._images for image in each.render(case)]
        except ValueError as error:
            raise _mistake(self._place.at("images"), case, error) from None
        try:
            return with_images_attached(messages, images)
        except ValueError as error:
            raise _mistake(self._place.at("messages"), case, error) from None

    def _conversation(self, case: Case) -> list[Message]:
        turns = [turn for template in self._turns for turn in template.render(case)]
        try:
            return paired(turns)
        except ValueError as error:
            raise _mistake(self._place.at("messages"), case, error) from None


def prompt_of(place: Place, settings: ArmSettings, finder: ImageFinder) -> Prompt:
    if settings.messages or settings.images:
        return ChatPrompt(place, settings, finder)
    return Prompt(place, settings)


def _turn(role: Speaker, template: Template | None, case: Case) -> list[Message]:
    return [Message.of_text(role, template.render(case.fields, case.where))] if template else []


def with_images_attached(messages: list[Message], images: list[ImagePart]) -> list[Message]:
    """They go in the user's last turn, before its text, as Anthropic advises. Raises ValueError."""
    users = [index for index, message in enumerate(messages) if message.role == "user"]
    if not users:
        raise ValueError('there is no turn whose role is "user". Add one, or a prompt')
    last = users[-1]
    attached = replace(messages[last], parts=(*images, *messages[last].parts))
    return [*messages[:last], attached, *messages[last + 1 :]]


def _input_of(case: Case) -> str:
    """What a command with no prompt is given."""
    for name in INPUT_FIELDS:
        if name in case.fields:
            return field_text(case.fields[name])
    return dump(case.fields)


def _mistake(place: Place, case: Case, error: ValueError) -> InputError:
    return place.error(as_sentence(f"on {case.where}, {error}"))


class _ImageTemplate:
    def __init__(self, place: Place, source: str, finder: ImageFinder) -> None:
        self._template = DataTemplate(place, source)
        self._finder = finder
        self._spelled_out = source.partition("{")[0]
        self.fields = self._template.fields

    def render(self, case: Case) -> list[ImagePart]:
        """A field may list several. A blank one gives none. Raises ValueError."""
        value = self._template.render(case.fields, case.where)
        names = as_list(value) if type(value) is list else [value]  # pyright: ignore[reportUnknownArgumentType]
        images: list[ImagePart] = []
        for name in map(field_text, names):
            if name.strip():
                images.append(ImagePart(self._finder.find_once(name, self._spelled_out)))
        return images


class _ColumnOfTurns:
    def __init__(self, place: Place, source: str, finder: ImageFinder) -> None:
        self._place = place
        self._template = DataTemplate.of_column(place, source)
        self._filler = Filler.of_data(finder.find_once)
        self.fields = self._template.fields
        self.image_fields: list[str] = []

    def render(self, case: Case) -> list[Message]:
        try:
            value = self._template.render(case.fields, case.where)
            return [] if value in (None, "") else read_turns(value, self._filler)
        except ValueError as error:
            raise _mistake(self._place, case, error) from None


class _TurnTemplate:
    def __init__(self, place: Place, turn: TurnSettings, finder: ImageFinder) -> None:
        self._place = place
        self._turn: Mapping[str, Any] = to_builtins(turn)
        self._texts: dict[str, Template] = {}
        self._images: dict[str, _ImageTemplate] = {}

        def note_text(source: str) -> str:
            self._texts[source] = Template(place, source)
            return source

        def note_image(source: str) -> list[ImagePart]:
            self._images[source] = _ImageTemplate(place, source, finder)
            return [ImagePart(source)]

        try:
            read_turn(self._turn, Filler(note_text, note_image))
        except ValueError as error:
            raise place.error(as_sentence(str(error))) from None
        self.fields = fields_of(*self._texts.values())
        self.image_fields = [name for each in self._images.values() for name in each.fields]

    def render(self, case: Case) -> list[Message]:
        filler = Filler(
            text=lambda source: self._texts[source].render(case.fields, case.where),
            images=lambda source: self._images[source].render(case),
        )
        try:
            return [read_turn(self._turn, filler)]
        except ValueError as error:
            raise _mistake(self._place, case, error) from None


def _turn_templates(
    place: Place, given: str | list[TurnSettings | str] | None, finder: ImageFinder
) -> list[_ColumnOfTurns | _TurnTemplate]:
    if isinstance(given, str):
        return [_ColumnOfTurns(place, given, finder)]
    templates: list[_ColumnOfTurns | _TurnTemplate] = []
    for index, item in enumerate(given or ()):
        if isinstance(item, str):
            templates.append(_ColumnOfTurns(place.at(index), item, finder))
        else:
            templates.append(_TurnTemplate(place.at(index), item, finder))
    return templates

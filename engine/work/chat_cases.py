"""Every case's turns, images and tools, gone through before anything is sent."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...projections.formatting import Notice, counted
from ..endpoints.endpoint import Endpoint
from ..endpoints.models.attachments import tokens_of_an_image
from ..experiment.cases import Case
from ..experiment.images import image_of_data_url
from ..experiment.settings import Settings
from ..files.jsontext import map_text
from ..providers.conversation import Image, ImagePart, held_images, images_in
from ..providers.image_tokens import UNDOCUMENTED
from .arms import Arm
from .mistakes.chats import Mistake, mistakes_in

_READ_AS_TEXT = ("equals", "contains", "regex", "number", "json", "json_schema", "math", "similar")
_DATA_URL = re.compile(r"data:[\w/+.;=-]{0,200};base64,[A-Za-z0-9+/]+=*")


class ChatCases:
    def __init__(self, settings: Settings, arms: Sequence[Arm], cases: Sequence[Case]) -> None:
        """Raises InputError for a mistake in a case."""
        self._settings = settings
        self._arms = [arm for arm in arms if arm.is_a_chat]
        self._models_sent_images: set[str | None] = set()
        self._places: dict[tuple[str, Mistake], list[str]] = {}
        """By arm and likely mistake, where the cases that have it are."""
        self.cases = list(map(self._checked, cases) if self._arms else cases)

    def _checked(self, case: Case) -> Case:
        images: list[Image] = []
        for arm in self._arms:
            turns = arm.opening(case)
            if not turns:
                continue
            given = self._settings.arms[arm.name]
            images += held_images(turns)
            if any(images_in(turns)):
                self._models_sent_images.add(given.model)
            for mistake in set(mistakes_in(turns, given, self._settings.models[given.model or ""])):
                self._places.setdefault((arm.name, mistake), []).append(case.where)
        return _without_images(case, images)

    def notices(self, models: Sequence[Endpoint]) -> Iterator[Notice]:
        for (arm, mistake), places in sorted(self._places.items()):
            cases = f"{counted(len(places), 'case')} (first: {places[0]})"
            yield Notice(mistake.code, f'In {cases}, "{arm}" {mistake.message}')
        yield from dict.fromkeys(notice for arm in self._arms for notice in arm.notices)
        yield from self._about_judges()
        yield from self._about_calls_as_answers()
        for endpoint in models:
            name = endpoint.frozen.model
            if name not in self._models_sent_images or endpoint.max_usd is not None:
                continue
            if endpoint.least_hold.usd and not tokens_of_an_image(self._settings.models[name]):
                yield Notice(
                    "image_tokens",
                    f'The most tokens that an image takes on "{name}" are not known, so each is '
                    f"held as {UNDOCUMENTED.most:,}, the most at any provider that says. If a "
                    "call may cost more, give the model max_usd.",
                )

    def _about_judges(self) -> Iterator[Notice]:
        settings = self._settings
        if not (settings.panel or any(grader.judges for grader in settings.graders.values())):
            return
        if self._models_sent_images:
            yield Notice(
                "judges_see_no_image",
                "Judges are shown text and no images. Say what an image holds in their assertion "
                "or context.",
            )
        if any(arm.runs_tools for arm in settings.arms.values()):
            yield Notice(
                "judges_see_no_steps",
                "Judges are shown a tool loop's last answer, and not its calls or their results. "
                "Check the calls with tool_call.",
            )

    def _about_calls_as_answers(self) -> Iterator[Notice]:
        """A check with a path or a skip was most likely written with such answers in mind."""
        arms = [name for name, arm in self._settings.arms.items() if arm.may_end_in_calls]
        for name, grader in self._settings.graders.items():
            if arms and grader.given(*_READ_AS_TEXT) and not grader.given("path", "skip"):
                yield Notice(
                    "calls_as_text",
                    f'Where "{arms[0]}" ends in a call to a tool, "{name}" checks the JSON '
                    '{"text": ..., "tool_calls": [...]} in place of a reply. To check the call, '
                    "use tool_call.",
                )


def _without_images(case: Case, images: Sequence[Image]) -> Case:
    """The journal has each image once, apart from any case that spells it out."""
    spelled_out = {image.digest for image in images if not image.name}
    if not spelled_out:
        return case

    def reference(found: re.Match[str]) -> str:
        try:
            image = image_of_data_url(found[0])
        except ValueError:
            return found[0]
        return ImagePart(image).url if image.digest in spelled_out else found[0]

    fields = map_text(case.fields, lambda text: _DATA_URL.sub(reference, text))
    return replace(case, without_images=fields)

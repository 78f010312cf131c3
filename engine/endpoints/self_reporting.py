"""What commands and jobs share: the user states their hold, and says where their output has each figure."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from msgspec.structs import asdict

from ...journal.design import Paths
from ...journal.events import AttemptCompleted, Reply
from ..errors import KeyPath
from ..experiment.load import Experiment
from ..experiment.settings import UsagePathsSettings
from ..providers.reported import answer_in
from ..providers.wire import Message
from .endpoint import Endpoint


class SelfReportingEndpoint(Endpoint):
    def request(self, messages: list[Message], schema: dict[str, Any] | None = None) -> str:
        if sum(message.role != "system" for message in messages) == 1:
            return "\n\n".join(message.text for message in messages)
        return "\n\n".join(f"{message.role}: {message.text}" for message in messages)

    def hold(self, request_bytes: int) -> tuple[int | None, int]:
        return self.frozen.max_usd, self.max_tokens or 0

    def reply_of(self, completion: AttemptCompleted) -> Reply | None:
        return completion.reply and answer_in(
            self.frozen.paths or Paths(), completion.exchange.body
        )


def usage_paths(usage: UsagePathsSettings | None) -> dict[str, str]:
    return {name: path for name, path in asdict(usage).items() if path} if usage else {}


def check_paths(experiment: Experiment, place: KeyPath, paths: Paths, *others: str) -> Paths:
    singles = paths.answer, paths.cost, paths.model, paths.stop_reason, paths.status
    for path in filter(None, (*singles, *paths.usage.values(), *paths.keep.values(), *others)):
        check_path(experiment, place, path)
    return paths


def check_path(experiment: Experiment, place: KeyPath, path: str) -> None:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError):
        raise experiment.error(
            place, f'"{path}" is not a JMESPath expression, such as result.text.'
        ) from None

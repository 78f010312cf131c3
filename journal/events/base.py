"""What every event is built on."""

import re

from ..value import Value


def event_type(class_name: str) -> str:
    """Such as "run_started" for `RunStarted`."""
    # Matches before each capital but the first.
    return re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()


class EventBase(Value, frozen=True, tag_field="type", tag=event_type):
    pass

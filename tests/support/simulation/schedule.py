"""What is to happen, as plain data. Each default is the calm choice."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Run:
    """One run of a member: its file as it then stands, and what goes wrong."""

    seed: int = 0

    # An experiment's file and flags.
    cases: int = 3
    repeats: int = 1
    concurrency: int = 4
    prompt: int = 0
    assertion: int = 0
    panel: bool = False
    similar: bool = False
    third_arm: bool = False
    round: str | None = None
    no_wait: bool = False
    tokens_a_minute: int | None = None

    # A meter's programs.
    copies: int = 1
    """Of each conversation. They start with identical requests."""
    replays: bool = True
    hang_up_rate: float = 0.0
    programs_end_after: float | None = None
    waits_for_open_calls: bool = True

    # The first two count from what is used at the start, which makes more runs reach them.
    microdollars_left: int | None = None
    calls_left: int | None = None
    seconds: int | None = None
    case_limit_microdollars: int | None = None

    fault_rate: float = 0.0
    crash_after_events: int | None = None
    """Those in a shared budget's journal count too."""
    interrupts: tuple = ()

    def calmed(self):
        """The same experiment, with no limits and nothing going wrong."""
        kept = ("cases", "repeats", "prompt", "assertion", "panel", "similar", "third_arm", "round")
        return replace(Run(), **{name: getattr(self, name) for name in kept})


@dataclass(frozen=True)
class Kind:
    """What a member is, for its whole life."""

    tools: bool = False
    """The arm `b` loops over a tool."""
    metered: bool = False
    """The arm `a` is a program, under the meter."""
    batches: bool = False
    """Arms go to OpenAI and judges to Anthropic, in batches. Seats are called directly."""
    stops: bool = False
    """The comparison may stop early. Every grade is fixed beforehand."""
    conversations: tuple = ()
    """With any, it is a meter and no experiment. Each is a program's name and a number."""


@dataclass(frozen=True)
class Step:
    runs: tuple
    """One for each member."""
    seconds_before: int | None = 30
    """Since the last step. With None, it starts just before a midnight."""
    budget_microdollars: int | None = None
    """Every step of a schedule has a shared budget, or none has."""
    settles: bool = False
    checkpoint_every: int | None = None
    """In events. With None, none is saved on journals as small as these."""
    spoil_rate: float = 0.0
    """Of each checkpoint, before the runs and again before the queries."""


@dataclass(frozen=True)
class Schedule:
    kinds: tuple
    steps: tuple

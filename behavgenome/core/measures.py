"""The one table of measures, from which the statistics, the report, the figures and the browser all read.

A new measure takes a row of `KINDS`, and code under stats/_data that yields a `Measure` of that name.
"""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from behavgenome.core.names import key
from behavgenome.core.tables import OTHER

SHARE, PER_HOUR = "share", "per hour"
FAST, CHANGES = "fast", "location_changes"


class Of(StrEnum):
    """What a measure is divided by, in words that can follow "10% of the"."""

    RECORDED = "recorded time"
    IN_VIEW = "time in view"
    WITH_SPEED = "time with a known speed"
    WITH_MATE = "time in which it and a cage mate were both in view"
    OBSERVED = "observed time"
    SCANS = "visible scans"
    WITH_LEVEL = "time with a known level"
    BOUTS = "bouts"
    IN_BOUTS = "time in bouts"

    @property
    def needs_view(self) -> bool:
        """Whether it is a part of the time in which cameras saw the animal."""
        return self in (Of.IN_VIEW, Of.WITH_SPEED, Of.WITH_MATE)


class Input(Enum):
    """What a measure is worked out from. Speeds and pairs are slow to read, so they are read only when needed."""

    PLACES = auto()
    SPEEDS = auto()
    PAIRS = auto()
    CODED = auto()


class Kind(NamedTuple):
    """One measure, or with a name that ends in a colon, one for each label. In the words, {} stands for the label."""

    name: str
    unit: str
    of: Of
    input: Input
    doing: str = ""  # for a share of time: "BM spent twice as long ..."
    noun: str = ""  # for any other measure: "For BM, the ... was twice the usual"
    summary: str = ""  # if the report sums it up, by its largest label: "BM was ..."
    budget_by: str = ""  # if the figure of time budgets stacks its labels: what a label is
    daily: bool = False  # whether `stats measures` lists it by day, beside the five published measures
    on_request: bool = False  # whether tests leave it out unless it is named

    @property
    def is_labelled(self) -> bool:
        return self.name.endswith(":")


# The report's summary and the time budgets keep this order.
KINDS = (
    Kind("visible", SHARE, Of.RECORDED, Input.PLACES, doing="in view", summary="in view"),
    Kind("speed", "{}/s", Of.WITH_SPEED, Input.SPEEDS, noun="speed"),  # px or cm, as the animal was tracked
    Kind("moving", SHARE, Of.WITH_SPEED, Input.SPEEDS, doing="moving", summary="moving"),
    Kind(FAST, SHARE, Of.WITH_SPEED, Input.SPEEDS, doing="moving fast", on_request=True),
    Kind("location:", SHARE, Of.IN_VIEW, Input.PLACES, doing="at the {}", summary="most at the {}", budget_by="zone"),
    Kind("tag:", SHARE, Of.IN_VIEW, Input.PLACES, doing="in {} zones"),
    Kind(CHANGES, SHARE, Of.IN_VIEW, Input.PLACES, noun="rate of changes between zones", on_request=True),
    Kind(
        "behaviour:",
        SHARE,
        Of.OBSERVED,
        Input.CODED,
        doing="on {}",
        summary="coded most as {}",
        budget_by="behaviour",
        daily=True,
    ),
    Kind(
        "scans:",
        SHARE,
        Of.SCANS,
        Input.CODED,
        noun="share of visible scans with {}",
        summary="scanned most often as {}",
        budget_by="behaviour",
        daily=True,
    ),
    Kind("bouts:", PER_HOUR, Of.OBSERVED, Input.CODED, noun="rate of {} bouts", daily=True),
    Kind("amount:", PER_HOUR, Of.OBSERVED, Input.CODED, noun="amount of {}", daily=True),
    Kind("level:", "mean", Of.WITH_LEVEL, Input.CODED, noun="{}", daily=True),
    Kind("bout_gap:", "s", Of.BOUTS, Input.CODED, noun="gap between {} bouts", on_request=True),
    Kind("bout_size:", "per bout", Of.BOUTS, Input.CODED, noun="size of {} bouts", on_request=True),
    Kind("bout_duration:", "s", Of.BOUTS, Input.CODED, noun="length of {} bouts", on_request=True),
    Kind("bout_rate:", "per minute", Of.IN_BOUTS, Input.CODED, noun="amount within {} bouts", on_request=True),
    Kind("proximity", SHARE, Of.WITH_MATE, Input.PAIRS, doing="near another animal", summary="near another animal"),
    # From sensors. Where no camera tells who is near whom, it takes the name "proximity".
    Kind("contact", SHARE, Of.OBSERVED, Input.PAIRS, doing="near another animal", daily=True),
)
OUTSIDE_ZONES = f"location:{OTHER}"
_BY_NAME = {kind.name: kind for kind in KINDS}


def kind_of(measure: str) -> Kind:
    """The row of a measure such as "moving" or "location:perch"."""
    name, colon, _ = measure.partition(":")
    return _BY_NAME[name + colon]


def label_of(measure: str) -> str:
    """The part after the colon, as a sentence spells it."""
    return measure.partition(":")[2].replace("_", " ")


def words_for(measure: str) -> str:
    """Its kind's `doing` or `noun`, with its label."""
    if measure == OUTSIDE_ZONES:
        return "outside the zones"
    kind = kind_of(measure)
    return (kind.doing or kind.noun).format(label_of(measure))


def inputs_for(pattern: str) -> set[Input]:
    """What the measures that match a pattern may need. A misspelt one needs all, so that its error can list them."""
    start = key(pattern).partition("*")[0]
    inputs = {kind.input for kind in KINDS if kind.name.startswith(start) or start.startswith(kind.name)}
    return inputs or set(Input)

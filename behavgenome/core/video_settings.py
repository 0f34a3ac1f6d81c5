"""The study file's [video]: how clips are tracked, and how the animals in them are told apart."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from behavgenome.core.settings import Lowered, Name, Names, Positive, Section

Share = Annotated[float, Field(gt=0, le=1)]


class Tracking(Section):
    """What a clip's detections depend on."""

    model: Name | None = None
    size: Annotated[int, Field(ge=32, le=8192)] | None = None  # the long side of the network's input
    rate: Annotated[Positive | Literal["all"], Lowered] = 6.0  # frames looked at each second
    skip_still: bool = True
    confidence: Share | None = None  # like `size`, that of the model unless stated
    tracker: Annotated[Literal["botsort", "bytetrack"], Lowered] = "botsort"
    body: Names = ["body"]  # the model's classes that play each part
    head: Names = ["head"]
    headpiece: Names = ["headpiece"]


class Identity(Section):
    """What naming them depends on. Changing it tracks nothing again."""

    identity: Annotated[Literal["joint", "majority", "tracks"], Lowered] = "joint"
    certainty: Annotated[float, Field(gt=0.5, lt=1)] = 0.75
    precision: dict[Name, Share] = {}  # by class or part, in place of the figures stored with the model
    recall: dict[Name, Share] = {}


Part = TypeVar("Part", Tracking, Identity)


class Video(Tracking, Identity):
    device: Annotated[str, Lowered, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    check_days: bool = True

    def only(self, part: type[Part]) -> Part:
        """The settings of one step, so that changing the others does not rerun it."""
        return part(**{name: getattr(self, name) for name in part.model_fields})

"""What the stages are given and what they return. Each job names just its own inputs and settings."""

import math

from pydantic import BaseModel, ConfigDict

from behavgenome.core.study import Identity, Recording
from behavgenome.core.tables import ClipFacts, Unread
from behavgenome.identity.assign import Contrast
from behavgenome.sampling.zones import ZoneMap
from behavgenome.store.cache import Stored

Score = tuple[str, str | None, int, int]  # an animal, a behaviour (None: it was being scored), a start and an end


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ClipJob(Record):
    files: list[str]  # from the study's folder
    name: str
    long_name: str  # with its folders, for name_pattern
    source: str
    recording: Recording
    alone: bool  # the only file of its recording
    identity: Identity
    timezone: str
    bin_ms: int
    period: tuple[int, int]
    facts: dict[str, ClipFacts]
    zone_maps: list[ZoneMap]
    mapped: list[str]  # the cages that have a zone map at any time; "" stands for all


class ClipResult(Record):
    """One clip. Its times are instants or, if it has no date, count from its start."""

    file: str
    name: str
    source: str
    cage: str
    camera: str | None = None
    animals: list[str] = []  # with rows in it
    unseen: list[str] = []  # in the cage, with none
    own_animal: bool = False  # the file is about one animal, and says nothing of the others
    start: int = 0
    spans: list[tuple[int, int]] = []
    whole: bool = True  # the file says where it ends
    active: list[tuple[int, int]] = []  # roughly when it has rows, if it has a camera
    may_overlap: bool = False
    axis: str | None = None  # the first chromosome of a clip with no date
    days: dict[str, tuple[int, int]] = {}  # the start and length of each chromosome that it feeds
    tallies: dict[str, str] = {}  # their files
    failure: str | None = None
    fps: float | None = None
    unit: str = "px"
    scale: float = 1.0
    agreement: str = "all"
    preferred: bool = False
    locations: list[str] = []  # besides "other"
    frame_size: tuple[float, float] | None = None  # as the file states it
    extent: tuple[float, ...] = ()  # of its positions: left, top, right, bottom
    checksum: tuple[int, float] = (0, 0.0)
    set_aside: dict[str, int] = {}
    unnamed: list[str] = []
    numbered: dict[str, str] = {}  # the animals that are known only by a track's number, under that number
    listed: bool = False  # in a clips table
    stand_ins: list[str] = []
    keypoints: list[str] = []
    landmarks: list[str] = []
    body: list[str] = []  # the keypoints that gave the position
    scores: list[Score] = []
    unread: list[Unread] = []
    notes: list[str] = []
    contrast: Contrast | None = None  # where a headpiece names the animals

    @property
    def present(self) -> list[str]:
        return [*self.animals, *self.unseen]

    def is_copy_of(self, other: "ClipResult") -> bool:
        same = (math.isclose(a, b, rel_tol=1e-6) for a, b in zip(self.checksum, other.checksum, strict=True))
        return (self.start, self.axis) == (other.start, other.axis) and all(same)


class ClipResults(Stored):
    clips: list[ClipResult]

    @property
    def files(self) -> list[str]:
        return [file for clip in self.clips for file in clip.tallies.values()]


class DayJob(Record):
    chrom: str
    clips: list[ClipResult]
    spelling: dict[str, dict[str, str]]  # by column, for the names that files spell in several ways


class DayResult(Stored):
    samples: str
    coverage: str
    quality: str

    @property
    def files(self) -> list[str]:
        return [self.samples, self.coverage, self.quality]

"""What the stages are given and what they return. Each job names just its own inputs and settings."""

import math
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from behavgenome.core.study import Identity, Recording
from behavgenome.core.tables import ClipFacts, Unread
from behavgenome.identity.headpiece import Contrast
from behavgenome.sampling.zones import ZoneMap
from behavgenome.store.cache import Stored

Score = tuple[str, str | None, int, int]  # an animal, a behaviour (None: it was being scored), a start and an end


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ClipJob(Record):
    """One tracker file, or the files that are read together, with every setting that bears on it."""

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


class ClipTime(NamedTuple):
    """When a clip was recorded, as places on the line. A clip with no date starts at `UNDATED`."""

    start: int
    spans: list[tuple[int, int]]
    days: dict[str, tuple[int, int]]  # the start and length of each chromosome that it feeds
    axis: str | None = None  # the first chromosome of a clip with no date
    fps: float | None = None
    whole: bool = True  # the file says where it ends
    active: tuple[tuple[int, int], ...] = ()  # roughly when it has rows, where that could show that it was cut off
    may_overlap: bool = False


class ClipAnimals(NamedTuple):
    """Who is in a clip, and how that is known."""

    seen: list[str]  # with rows in it
    unseen: list[str]  # in the cage, with none
    own_file: bool = False  # the file is about one animal, and says nothing of the others
    unnamed: tuple[str, ...] = ()  # the labels that the study could name
    stand_ins: tuple[str, ...] = ()  # the animals that are named after a number
    numbered: tuple[tuple[str, str], ...] = ()  # a track's number, and the animal that is known by nothing else
    contrast: Contrast | None = None  # where a headpiece names the animals
    renamed: tuple[tuple[str, str], ...] = ()  # a label of the file's, and the session's animal that it is
    headcount: int | None = None  # of a cage of unnamed animals, which is the one animal here; its tallies are by track
    individual: str | None = None  # the tracker's label for one of those, if it writes a file for each

    @property
    def present(self) -> list[str]:
        return [*self.seen, *self.unseen]


class ClipPositions(NamedTuple):
    """What a clip's positions mean, and how they count beside another camera's."""

    unit: str
    scale: float  # of the file's units to one `unit`
    agreement: str
    preferred: bool  # its camera is the `position_camera`
    rows: int = 0  # that were tallied
    checksum: float = 0
    locations: tuple[str, ...] = ()  # besides "other"
    frame_size: tuple[float, float] | None = None  # as the file states it
    extent: tuple[float, ...] = ()  # left, top, right, bottom
    keypoints: tuple[str, ...] = ()
    body: tuple[str, ...] = ()  # the keypoints that gave the position
    landmarks: tuple[str, ...] = ()  # those that never move


class ClipRemarks(NamedTuple):
    """What the account says of a clip."""

    listed: bool  # in a clips table
    set_aside: dict[str, int]  # rows, by the reason
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()


class ClipResult(Record):
    """All that the later stages know of one clip. Its positions are in the files of tallies."""

    file: str
    name: str
    source: str
    cage: str
    camera: str | None
    time: ClipTime
    animals: ClipAnimals
    positions: ClipPositions
    remarks: ClipRemarks
    tallies: dict[str, str] = {}  # the file for each chromosome
    scores: list[Score] = []
    failure: str | None = None

    def is_copy_of(self, other: "ClipResult") -> bool:
        ours, theirs = self.positions, other.positions
        alike = ours.rows == theirs.rows and math.isclose(ours.checksum, theirs.checksum, rel_tol=1e-6)
        return alike and (self.time.start, self.time.axis) == (other.time.start, other.time.axis)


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

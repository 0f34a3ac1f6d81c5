"""What a study file may say."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from behavgenome.core.analysis_settings import Analysis, Ratings, listed
from behavgenome.core.clock import DateOrder
from behavgenome.core.errors import InputError
from behavgenome.core.names import key
from behavgenome.core.settings import (
    Factor,
    Length,
    Lowered,
    Moment,
    Name,
    Names,
    Period,
    Positive,
    Section,
    TimeOfDay,
    Timezone,
)
from behavgenome.core.timeline import HOUR
from behavgenome.core.tracker_formats import TRACKER_FORMATS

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


Scale = Annotated[float, Field(ge=1e-6, allow_inf_nan=False)]  # below this, speeds would not fit a bigWig
if TYPE_CHECKING:  # a checker cannot unpack the names
    Format = str
else:
    Format = Literal[TRACKER_FORMATS]
Oddity = Literal["overlaps", "frame_sizes", "early_ends"]  # in a camera's clips; each mostly comes of a mistake
Times = Literal["clock", "video", "epoch", "frames", "ms", "seconds", "minutes", "hours"]


def _roster(value: Any) -> Any:
    """A list names the animals as the files do; a table renames them."""
    value = [value] if isinstance(value, str) else value
    return {str(name): name for name in value} if isinstance(value, list) else value


class Lights(Section):
    on: TimeOfDay
    off: TimeOfDay


class Recording(Period):
    """The tracker files of one cage over one period."""

    files: Names = []
    videos: Names = []
    format: Annotated[Format | None, Lowered] = None
    mapping: Name | None = None
    columns: dict[Name, Names] = {}  # a mapping with no file: the headings of each term
    times: Annotated[Times | None, Lowered] = None
    cage: Name | None = None
    animals: Annotated[dict[Name, Name], BeforeValidator(_roster)] = {}
    keep_unnamed: bool = False
    unnamed: Annotated[int, Field(ge=1, le=2000)] | None = None  # so many animals, which cannot be told apart
    stable_ids: bool = False  # the tracker's numbers mean the same animals in every clip
    allow: Annotated[list[Annotated[Oddity, Lowered]], BeforeValidator(listed)] = []
    fps: Annotated[Positive, Field(le=100_000)] | None = None
    vid_stride: Annotated[int, Field(ge=1, le=100_000)] | None = None  # ultralytics kept one frame in so many
    clip_seconds: Positive | None = None
    clips: Name | None = None
    start: Moment | None = None
    name_pattern: Name | None = None
    camera: Name | None = None
    camera_timezone: Timezone | None = None
    date_order: Annotated[DateOrder | None, Lowered] = None
    keypoints: Names = []
    classes: list[int] = []
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    frame_size: tuple[Positive, Positive] | None = None
    px_per_cm: Scale | dict[Name, Scale] | None = None
    agreement: Annotated[Literal["all", "any"], Lowered] = "all"
    position_camera: Name | None = None
    moving_speed: Positive | None = None
    session: Name | None = None  # whose clock it keeps, and whose animals it has in the tracker's order

    @property
    def clock(self) -> str:
        """The time zone of the stamps in the files. `Study.sources` fills it in."""
        return self.camera_timezone or "UTC"


class Table(Section):
    """Files of timed rows, and how to read them."""

    file: Names = []
    mapping: Name | None = None
    columns: dict[Name, Names] = {}  # a mapping with no file: the headings of each term
    sheet: Name | None = None
    date_order: Annotated[DateOrder | None, Lowered] = None
    timezone: Timezone | None = None
    times: Annotated[Times | None, Lowered] = None
    start: Moment | None = None
    fps: Positive | None = None
    duration: Length | None = None
    unpaired: Annotated[Literal["stop", "drop", "close"], Lowered] = "stop"


class Events(Table):
    """A log of what was done to the animals."""

    away: Names = []
    done: Names = []  # the log's own words for an event that happened
    not_done: Names = []


class Phase(Table, Period):
    """A named period of the experiment, or a table of them."""

    name: Name | None = None
    cage: Name | None = None
    animals: Names = []


class Gap(Period):
    """Time in which a source observed nobody, or not this animal."""

    animal: Name | None = None


class Behaviours(Table, Period):
    """What the animals were seen or sensed to do."""

    name: Name | None = None
    observed: Name | None = None  # continuous, rows, focal, or a table of sessions
    gaps: list[Gap] = []
    unobserved: Names = []
    kind: Annotated[Literal["state", "scan", "amount", "level", "contact"] | None, Lowered] = None
    label: Name | None = None
    cage: Name | None = None
    animals: Annotated[dict[Name, Name], BeforeValidator(_roster)] = {}
    name_pattern: Name | None = None
    observations: Names = []
    use_observation_date: bool = False
    window: Length | None = None
    statistic: Annotated[Literal["sum", "mean", "count"] | None, Lowered] = None
    smooth: Length | None = None
    shade: bool = False


class Zones(Period):
    """A zone map, and the groups and tags of its zones."""

    file: Name | None = None
    cage: Name | None = None
    camera: Name | None = None
    image: Name | None = None
    attribute: Name | None = None
    groups: dict[Name, Names] = {}
    tags: dict[Name, Names] = {}
    corners: dict[Name, Annotated[Names, Field(min_length=3)]] = {}  # the keypoints around each zone
    sessions: Names = []


class Exclude(Period):
    """Time that does not count as recorded."""

    cage: Name | None = None
    animals: Names = []
    reason: str | None = None


class Session(Section):
    """A row of the table of sessions."""

    row: int
    name: Name
    animals: Names
    start: Name | None = None
    fps: Positive | None = None
    px_per_cm: Scale | None = None
    cage: Name | None = None
    tracker: Names = []
    behaviour: Names = []
    events: Names = []
    signal: Names = []
    video: Names = []
    zones: Names = []
    factors: dict[Name, Factor] = {}


class Sessions(Section):
    """A table of tests or trials, each of whose files share one clock, and how to read each kind of file."""

    file: Name
    sheet: Name | None = None
    date_order: Annotated[DateOrder | None, Lowered] = None
    length: Length | None = None  # for how long each one's behaviour was scored
    tracker: Recording = Field(default_factory=Recording)
    behaviour: Behaviours = Field(default_factory=Behaviours)
    events: Events = Field(default_factory=Events)
    signal: Behaviours = Field(default_factory=Behaviours)
    rows: list[Session] = []  # `pipeline.sessions.expand` reads them from the file

    @model_validator(mode="after")
    def _names_no_files(self) -> Self:
        if self.tracker.files or self.behaviour.file or self.events.file or self.signal.file:
            problem = "[sessions] names files under tracker, behaviour, events or signal"
            raise InputError(problem, "Name each session's files in its row of the table")
        return self


class Study(Section):
    version: Literal[1, 2] = 2
    name: Name = "study"
    timezone: Timezone
    questions: Annotated[Names, Field(exclude=True)] = []  # of init's, which keep a draft from running on a guess
    lights: Lights | None = None
    bin_ms: Annotated[int, Field(ge=1, le=HOUR)] = 500
    max_gap: Annotated[float, Field(ge=0, le=86_400)] = 2.0
    proximity_distance: Positive | None = None
    distance_tracks: bool | None = None
    ignored: Names = []
    ignored_columns: Names = []  # headings that say nothing of which animal, which cage, or whether it happened
    recordings: list[Recording] = []
    sessions: Sessions | None = None
    events: list[Events] = []
    behaviours: list[Behaviours] = []
    animals: Name | dict[Name, dict[Name, Factor]] = {}  # a table, or the group and other factors of each
    phases: list[Phase] = []
    zones: list[Zones] = []
    exclude: list[Exclude] = []
    ratings: list[Ratings] = []
    analysis: Analysis = Analysis()
    video: Video = Field(default_factory=Video)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.questions:
            asked = "".join(f"\n  - {question}" for question in self.questions)
            remedy = f"Answer each, and then delete its line from questions:{asked.removesuffix('.')}"
            raise InputError("the study has open questions", remedy)
        for section in (*self.recordings, *self.behaviours, *self.phases, *self.zones, *self.exclude):
            section.period(self.timezone)
        for days in self.analysis.control_days:
            days.period(self.timezone)
        if any(not (phase.file or phase.name) for phase in self.phases):
            raise InputError("a [[phases]] has neither a name nor a file", 'Add a line such as name = "diet"')
        gaps = (gap for source in self.behaviours for gap in source.gaps)
        if any(not (part.since and part.until) for part in (*self.exclude, *gaps)):
            raise InputError(
                "a gap or an [[exclude]] lacks from or until", "Give both, so that no more is lost than meant"
            )
        if any(not (recording.files or recording.videos) for recording in self.recordings):
            raise InputError("a [[recordings]] names no files", 'Add a line such as files = "predictions/*.csv"')
        if self.lights and self.lights.on == self.lights.off:
            raise InputError("the lights go on and off at the same time", "Correct one of the two times")
        return self

    @property
    def session_rows(self) -> list[Session]:
        return self.sessions.rows if self.sessions else []

    @property
    def moving_speeds(self) -> dict[str, float]:
        """For the sources that state one."""
        return {source: r.moving_speed for source, r in self.sources.items() if r.moving_speed}

    @property
    def sources(self) -> dict[str, Recording]:
        """Each recording under the name that the tables give it, with its cage and clock settled.

        Recordings that name no cage share one only if they name the same animals.
        """
        unnamed: dict[frozenset[str] | int, str] = {}
        spelling: dict[str, str] = {}
        sources = {}
        for number, recording in enumerate(self.recordings, 1):
            animals = frozenset(map(key, recording.animals.values()))
            cage = recording.cage or unnamed.setdefault(animals or number, f"cage_{number}")
            cage = spelling.setdefault(key(cage), cage)
            settled = {"cage": cage, "camera_timezone": recording.camera_timezone or self.timezone}
            name = f"session {recording.session}" if recording.session else f"recording_{number}"
            sources[name] = recording.model_copy(update=settled)
        return sources

"""Which reader takes which file of coded behaviour. A new format is a module, and a line in `_READERS`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import polars as pl

from behavgenome.core import clock, limits, timeline
from behavgenome.core.errors import GIVE_FPS, InputError, listing
from behavgenome.core.study import Behaviours, Table
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, refuse
from behavgenome.core.timeline import SECOND
from behavgenome.readers import study_file
from behavgenome.readers.clip_names import clip_name, name_facts, name_start
from behavgenome.readers.coded import boris, boris_files, genome_files, isatab, jaaba, mapped, zoomonitor
from behavgenome.readers.files import read_bytes
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import sheets, timed
from behavgenome.readers.tabular.mapping import Mapping

Settings = TypeVar("Settings", bound=Table)


def with_defaults(settings: Settings, mapping: Mapping | None) -> Settings:
    """The study's settings, over those of its mapping that this kind of section has."""
    if not mapping or not mapping.settings:
        return settings
    study_file.check_section(Behaviours, mapping.settings, mapping.origin)
    defaults = {name: value for name, value in mapping.settings.items() if name in type(settings).model_fields}
    return type(settings).model_validate(defaults | settings.model_dump(by_alias=True, exclude_unset=True))


def fitting_mapping(path: Path) -> str | None:
    """The ready-made mapping of behaviour that has all of a table's columns."""
    others = ("husbandry", "ethovision", "zoomonitor")  # the last is known by its channels
    ready = {name: mappings.read(name) for name in mappings.ready_made() if name not in others}
    found = sheets.find(path, lambda row: any(mapping.fits(row) for mapping in ready.values()))
    return next(name for name, mapping in ready.items() if mapping.fits(found[0].header)) if found else None


def _on_the_clock(coded: Coded, settings: Behaviours, timezone: str, name: str) -> Coded:
    """Move times that count from a file's start to the start that the study or the file's name gives."""
    named = name_facts(name, settings.name_pattern)
    zero = clock.moment(settings.start, timezone) if settings.start else name_start(named, timezone)

    def moved(table: pl.DataFrame) -> pl.DataFrame:
        table = table.with_columns(pl.col("animal").fill_null(pl.lit(named.animal, pl.String)))
        shift = pl.when(pl.col("axis").is_null()).then(0).otherwise(zero or 0)
        return table.with_columns(pl.col("start", "end") + shift, axis=pl.lit(None, pl.String)) if zero else table

    coded.rows, coded.sessions = moved(coded.rows), None if coded.sessions is None else moved(coded.sessions)
    return coded


def _unit(settings: Behaviours, default: str | None = None) -> float:
    times = settings.times or default or ("frames" if settings.fps else None)
    if times in clock.UNITS:
        return clock.UNITS[times]
    if times == "frames" and settings.fps:
        return SECOND / settings.fps
    if default:
        raise InputError("the file counts frames", GIVE_FPS)
    raise InputError("the positions could be seconds or frames", 'Set times = "seconds" or an fps (--times, --fps)')


def _scaled(table: pl.DataFrame, ms: float, name: str) -> pl.DataFrame:
    return table.with_columns((pl.col("start", "end") * ms).round().cast(pl.Int64), axis=pl.lit(name))


def _jaaba(path: Path, settings: Behaviours, mapping: Mapping | None, timezone: str, name: str) -> Coded:
    rows, tracked, bouts = jaaba.read(path)
    # The files of one experiment share its folder, and so its chromosome.
    folder = path.resolve().parent
    experiment = (folder.parent if folder.name == "perframe" else folder).name
    rows, tracked = (table.with_columns(animal="track_" + pl.col("animal")) for table in (rows, tracked))
    rows, tracked = (_scaled(table, _unit(settings, "frames"), experiment) for table in (rows, tracked))
    rows = timed.with_kinds(rows).with_columns([] if bouts else [pl.lit("level").alias("kind")])
    return _on_the_clock(Coded(conform(rows, ROWS), conform(tracked, SESSIONS)), settings, timezone, experiment)


def _track(path: Path, settings: Behaviours, mapping: Mapping | None, timezone: str, name: str) -> Coded:
    records, signal = genome_files.read(path)
    days = {c: timeline.instant_of(day, timezone) for c in records["chrom"].unique() if (day := timeline.day_of(c))}
    if len(days) == records["chrom"].n_unique():
        rows = records.with_columns(
            pl.col("start", "end") + pl.col("chrom").replace_strict(days, default=None, return_dtype=pl.Int64)
        )
    elif records["chrom"].str.starts_with("r_").all():
        rows = records.with_columns(axis=pl.col("chrom").str.strip_prefix("r_"))
    else:
        axis = pl.lit(genome_files.stem(path)) if records["chrom"].n_unique() == 1 else pl.col("chrom")
        rows = _scaled(records, _unit(settings), name).with_columns(axis=axis)
    rows = timed.with_kinds(rows.with_columns(pl.col("label").fill_null(settings.label or genome_files.stem(path))))
    if (kind := settings.kind or ("level" if signal else None)) in ("amount", "level"):
        rows = rows.with_columns(kind=pl.when(pl.col("value").is_null()).then("kind").otherwise(pl.lit(kind)))
    return _on_the_clock(Coded(conform(rows, ROWS)), settings, timezone, name)


def _table(path: Path, settings: Behaviours, mapping: Mapping | None, timezone: str, name: str) -> Coded:
    if mapping is None:
        remedy = f"Name a mapping file or one of {listing(mappings.ready_made())}; behavgenome init proposes one"
        raise InputError("the table needs a mapping", remedy)
    zero = name_start(name_facts(name, settings.name_pattern), timezone)
    if zero and not settings.start:
        settings = settings.model_copy(update={"start": timeline.local(zero, timezone).isoformat()})
    return _on_the_clock(mapped.read(path, mapping, settings, timezone, name, settings.kind), settings, timezone, name)


def _isatab(path: Path, settings: Behaviours, mapping: Mapping | None, timezone: str, name: str) -> Coded:
    parts = []
    for file in isatab.data_files(path):
        coded = _table(file.path, settings, mapping, timezone, clip_name(file.path))
        coded.rows = coded.rows.with_columns(pl.col("animal").fill_null(file.sample))
        coded.factors = dict.fromkeys(coded.rows["animal"].unique(), file.factors)
        parts.append(coded)
    return mapped.combine(parts)


_READERS: dict[str, Callable[[Path, Behaviours, Mapping | None, str, str], Coded]] = {
    "jaaba": _jaaba,
    "isatab": _isatab,
    "track": _track,
    "table": _table,
}


def recognise(path: Path, exports: bool = True) -> str | None:
    """The format of a file that needs no mapping of its own. `exports` are tables too, so a mapping may claim them."""
    if genome_files.is_track(path):
        return "track"
    head = read_bytes(path, 4096)
    if head.startswith(jaaba.MATLAB):
        return "jaaba"
    if isatab.is_investigation(head):
        return "isatab"
    if boris_files.is_project(head, path):
        return "boris"
    if exports and (found := sheets.find(path, lambda row: boris_files.is_header(row) or zoomonitor.is_header(row))):
        return "boris" if boris_files.is_header(found[0].header) else "zoomonitor"
    return None


def companions(path: Path) -> list[Path]:
    """The files that a reader opens beside the one that it is given."""
    kind = recognise(path, exports=False)
    return isatab.files(path) if kind == "isatab" else jaaba.trx_files(path) if kind == "jaaba" else []


def _format(path: Path, mapping: Mapping | None) -> str:
    """A mapping that names no behaviour leaves a ZooMonitor export its channels."""
    if mapping and not mapping.columns.keys() & {"label", "value"} and recognise(path) == "zoomonitor":
        return "zoomonitor"
    return recognise(path, exports=mapping is None) or "table"


def _parts(
    files: Sequence[tuple[Path, str]],
    settings: Behaviours,
    mapping: Mapping | None,
    timezone: str,
    animals: Collection[str],
) -> Iterator[Coded]:
    together: dict[str, list[Path]] = {"boris": [], "zoomonitor": []}
    for path, name in files:
        try:
            if (found := _format(path, mapping)) in together:
                together[found].append(path)
            else:
                yield _READERS[found](path, settings, mapping, timezone, name)
        except InputError as error:
            raise error.within(path) from None
    if together["boris"]:
        yield boris.read(together["boris"], settings, timezone, animals)
    if together["zoomonitor"]:
        yield zoomonitor.read(together["zoomonitor"], mapping or mappings.read("zoomonitor"), settings, timezone)


def read(
    files: Sequence[tuple[Path, str]],
    settings: Behaviours,
    mapping: Mapping | None,
    timezone: str,
    animals: Collection[str] = (),
) -> Coded:
    """One source's files. The name beside each is its chromosome's if it has no date, and may hold its start and its
    animal. `animals` are those that the study knows so far.
    """
    try:
        coded = mapped.combine(list(_parts(files, settings, mapping, timezone, animals)))
        huge = coded.rows.filter(pl.col("value").abs() > limits.VALUE)
        refuse(huge, lambda row: f"the value {row['value']:g} is too large", "Correct it, or leave the cell empty")
    except InputError as error:
        raise error.within(files[0][0]) from None
    if settings.kind == "scan":
        coded.rows = coded.rows.with_columns(pl.col("kind").replace("point", "scan"))
    return coded

"""Taking what is private out of a run's tables and notes, before any of them is written."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from behavgenome.core import privacy
from behavgenome.core.names import key
from behavgenome.core.privacy import redacted
from behavgenome.core.study import Study
from behavgenome.pipeline import inputs
from behavgenome.sampling.events import SEPARATOR

# A behaviour's note is data, such as BORIS's modifiers. A log's is whatever the staff wrote down.
_LOGGED = pl.col("category").is_in(["event", "phase"])


def _without(recipients: str, ignored: set[str]) -> str:
    names = [recipients] if key(recipients) in ignored else recipients.split(SEPARATOR)
    return SEPARATOR.join(privacy.IGNORED if key(name) in ignored else name for name in names)


def log_notes(intervals: pl.DataFrame) -> pl.DataFrame:
    """The `note` of each `id` of an event or phase that has one."""
    return intervals.filter(_LOGGED).select("id", "note").drop_nulls().unique("id").sort("id")


def tables(study: Study, whole: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The tables without the logs' notes, remarks on animals, ignored recipients and the folders of images."""
    intervals, animals, zones = whole["intervals"], whole["animals"], whole["zones"]
    ignored = {key(name) for name in study.ignored} - {key(name) for name in animals["animal"]}
    cells = {cell: _without(cell, ignored) for cell in intervals["recipient"].drop_nulls().unique()} if ignored else {}
    recipient = pl.col("recipient").replace(cells) if cells else pl.col("recipient")
    images = pl.Series("image", [image and privacy.shown_path(image) for image in zones["image"]], pl.String)
    return {
        **whole,
        "intervals": intervals.with_columns(recipient, note=pl.when(~_LOGGED).then("note")),
        "animals": animals.drop(name for name in animals.columns if privacy.is_remark(name)),
        "zones": zones.with_columns(images),
    }


def notes(said: Sequence[str], study: Study, base: Path, clips: Iterable[str], remarks: pl.Series) -> pl.DataFrame:
    """The stored table of the account's notes. `clips` are the tracker files, and `remarks` the logs' notes."""
    paths = [*privacy.paths(study), *inputs.tables(study, base), *clips] if said else []
    kept = redacted(said, base, paths, privacy.private_texts(study), set(remarks))
    return pl.DataFrame({"note": kept}, {"note": pl.String})

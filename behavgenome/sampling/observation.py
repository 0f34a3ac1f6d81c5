"""When a source with no camera was observing each animal, and the rows that fall in that time."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import key, natural
from behavgenome.core.tables import SESSIONS, Parts, conform, split
from behavgenome.core.timeline import HOUR, MINUTE, SECOND
from behavgenome.sampling import windows
from behavgenome.sampling.events import labelled

_ANSWERS = (
    'Under its [[behaviours]], set observed = "continuous" (all animals, from the first row to the last), '
    '"focal" (each animal during its own runs of rows), or the name of a table of sessions with the columns '
    "start, end and animal (with convert, --observed)"
)
_OWN = ("axis", "animal")
_RUN = 5  # rows of one animal in a row, from which the animals seem to take turns
_PAUSE = 10 * MINUTE  # that ends a focal, unless its scans are further apart
_SILENCE = 12 * HOUR  # with no row, which speaks against a continuous watch
_CHANCE = 1e-4  # below this, an animal's rows are not bunched by chance
_MOST = 0.7  # the share of the rows that stands for the whole table
_DROPOUT = 12 * HOUR  # the least time for which a sensor must be silent to count as off
_OUT_OF_VIEW = re.compile(
    r"(out.of.(view|sight)|not.(visible|in.view|in.sight|seen)|non.?visible|no.visual)(?![a-z]).*|invisible|oov|oos"
)


def out_of_view(rows: pl.DataFrame, listed: Iterable[str]) -> list[str]:
    """The labels, beside those `listed`, by which observers usually say that they could not see the animal."""
    labels = rows.filter(pl.col("value").is_null())["label"].drop_nulls().unique().sort()
    known = set(map(key, listed))
    return [label for label in labels if _OUT_OF_VIEW.fullmatch(key(label)) and key(label) not in known]


def without_hidden_scans(rows: pl.DataFrame, unobserved: Iterable[str]) -> pl.DataFrame:
    """A scan at which the animal was out of view counts in none of its channels."""
    hidden = labelled(rows.filter(kind="scan"), unobserved)
    if hidden.is_empty():
        return rows
    return rows.join(hidden, ["source", "animal", "start", "kind"], "anti", maintain_order="left")


def everyone(rows: pl.DataFrame, contacts: bool) -> pl.DataFrame:
    """The rows, with each contact under both of its animals."""
    return pl.concat([rows, rows.with_columns(animal="recipient")]) if contacts else rows


def continuous(rows: pl.DataFrame, period: tuple[int, int]) -> pl.DataFrame:
    """Every animal, from the first row to the last, or as the source's from and until say."""
    spans = rows.group_by("axis").agg(pl.col("start").min(), pl.col("end").max())
    stated = {side: at for side, at in zip(("start", "end"), period, strict=True) if abs(at) < intervals.ENDLESS}
    spans = spans.with_columns(**{side: pl.lit(at, pl.Int64) for side, at in stated.items()})
    return conform(rows.select("axis", "animal").unique().join(spans, "axis", nulls_equal=True), SESSIONS)


def by_file(rows: pl.DataFrame) -> pl.DataFrame:
    """Each file's animals, from its first row to its last. A video counts from its start."""
    each = ("origin", "axis")
    start = pl.when(pl.col("axis").is_null()).then(pl.col("start").min().over(each)).otherwise(0)
    spans = rows.select("axis", "animal", start=start, end=pl.col("end").max().over(each))
    return conform(spans.unique(maintain_order=True), SESSIONS)


def silences(rows: pl.DataFrame) -> pl.DataFrame:
    """Stretches in which no animal has a row, so long beside the usual pauses that nobody was probably looking."""
    busy = intervals.union(rows.filter(pl.col("axis").is_null()))
    pauses = intervals.spans(busy["end"].to_numpy()[:-1], busy["start"].to_numpy()[1:])
    length = (pauses["end"] - pauses["start"]).to_numpy()
    return pauses.filter(length > max(HOUR, 20 * np.median(length) if len(length) > 5 else 0))


def dropouts(contacts: pl.DataFrame, shared: pl.DataFrame) -> Iterator[tuple[str, int, int]]:
    """When an animal's sensor was silent for so long, outside the `shared` silences, that it was probably off."""
    dated = everyone(contacts.filter(pl.col("axis").is_null()), contacts=True).drop_nulls("animal")
    extent = intervals.union(dated, intervals.ENDLESS)
    whole = intervals.subtract(extent, shared)
    for animal, own in sorted(split(dated, "animal").items()):
        pauses = intervals.subtract(extent, intervals.union(own)).with_row_index()
        heard = intervals.clip(pauses, whole).group_by("index").agg(length=(pl.col("end") - pl.col("start")).sum())
        long = heard.filter(pl.col("length") > pl.max_horizontal(_DROPOUT, 20 * pl.col("length").median()))
        for start, end in pauses.join(long, "index", "semi", maintain_order="left")["start", "end"].rows():
            yield animal, start, end


def disjoint(sessions: pl.DataFrame, without: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each animal's sessions joined, less the rows of `without` that are its own or have no animal."""
    shared, own = without.filter(pl.col("animal").is_null()), split(without, "animal")
    for animal, spans in split(sessions, "animal").items():
        gone = pl.concat([shared, own.get(animal, shared.clear())])
        yield intervals.subtract(intervals.union(spans), gone).with_columns(animal=pl.lit(animal, pl.String))


def within(rows: pl.DataFrame, observed: pl.DataFrame, by: str = "animal") -> pl.DataFrame:
    """The pieces of one source's rows in the observed time of the animal in column `by`. Both are on the line."""
    spans = {animal: intervals.union(own) for animal, own in split(observed, "animal").items()}
    narrow = rows.select(by, "start", "end").with_row_index()
    own = Parts(narrow, by)
    pieces = [intervals.clip(own.of(animal), spans[animal]) for animal in own.values if animal in spans]
    found = pl.concat(table.drop(by) for table in [narrow.clear(), *pieces])
    kept = intervals.pieces(windows.with_whole(rows), found["index"].to_numpy(), *intervals.bounds(found))
    return windows.shared_out(kept)


def _unclear(reason: str, file: object) -> InputError:
    return InputError(f"it is unclear for how long each animal was observed, since {reason}", _ANSWERS, file)


def _moments(rows: pl.DataFrame) -> pl.DataFrame:
    """Each animal's distinct starts in order, with the `step` to its next and the `pause` before that."""
    moments = (
        rows.drop_nulls("animal").group_by(*_OWN, "start").agg(pl.col("end").max()).sort("axis", "start", "animal")
    )
    following, reached = pl.col("start").shift(-1).over(_OWN), pl.col("end").cum_max().over(_OWN)
    return moments.with_columns(step=following - pl.col("start"), pause=following - reached)


def spells(rows: pl.DataFrame) -> pl.DataFrame:
    """The `SESSIONS` of focal sampling: each run of an animal's rows. A scan stands for the time until the next."""
    moments = _moments(rows)
    usual = int(moments.select(pl.col("pause").median().fill_null(0).clip(0)).item())
    next_of_any = pl.col("start").shift(-1).over("axis")
    others_watched = next_of_any < pl.col("start") + pl.col("step")
    # An observer who turns to another animal ends the focal. A second observer's rows come between without a pause.
    ends = (pl.col("pause") > max(_PAUSE, 3 * usual)) | (others_watched & (pl.col("pause") > 2 * usual + MINUTE))
    is_scan = pl.col("end") - pl.col("start") <= 1
    moments = moments.with_columns(ends=ends.fill_null(True)).with_columns(
        spell=pl.col("ends").shift(fill_value=False).cum_sum().over(_OWN),
        end=pl.col("end") + pl.when(is_scan).then(usual).otherwise(0),
    )
    return conform(moments.group_by(*_OWN, "spell").agg(pl.col("start").min(), pl.col("end").max()), SESSIONS)


def _is_scan() -> pl.Expr:
    step = pl.col("step")
    return (pl.col("end") - pl.col("start") <= 1) & ((step - step.median()).abs() <= step.median() / 10)


def are_scans(rows: pl.DataFrame) -> bool:
    """Whether each animal's rows have no length and come at a fixed step, and are too many to do so by chance."""
    steps = _moments(rows).drop_nulls("step")
    return len(steps) >= 2 * _RUN and bool(steps.select(_is_scan().mean() >= _MOST).item())


def require_filled(rows: pl.DataFrame, doubt: str) -> None:
    """Stop unless the rows are scans at a fixed step or states with no pause, and so show how long a focal lasted."""
    filled = _is_scan() | (pl.col("pause") <= SECOND)
    if not _moments(rows).select(filled.mean().fill_null(0) >= _MOST).item():
        raise _unclear(doubt, rows["origin"][0])


def take_turns(rows: pl.DataFrame) -> bool:
    """Whether nearly all rows lie in long runs of one animal."""
    dated = rows.filter(pl.col("axis").is_null()).drop_nulls("animal").select("start", "animal").unique()
    runs = dated.sort("start", "animal")["animal"].rle().struct.field("len")
    return len(runs) > 1 and runs.filter(runs >= _RUN).len() > 1 and runs.filter(runs >= _RUN).sum() >= 0.9 * len(dated)


def _part_timers(dated: pl.DataFrame) -> list[str]:
    """The animals whose rows all lie in under half of the table's time, and are too many to do so by chance."""
    whole = dated.select(pl.col("start").max() - pl.col("start").min()).item()
    own = dated.group_by("animal").agg(n=pl.col("start").n_unique(), span=pl.col("start").max() - pl.col("start").min())
    share, n = pl.col("span") / whole, pl.col("n")
    return sorted(own.filter(share < 0.5, n >= _RUN, n * share ** (n - 1) < _CHANCE)["animal"], key=natural)


def require_continuous(rows: pl.DataFrame, gaps: pl.DataFrame) -> None:
    """Stop if the rows speak against one watch on all animals, unbroken but for these gaps."""
    dated = rows.filter(pl.col("axis").is_null())
    pauses = intervals.subtract(intervals.union(dated, intervals.ENDLESS), intervals.union(dated))
    pauses = intervals.subtract(pauses, gaps)
    if some := _part_timers(dated.drop_nulls("animal")):
        doubt = f"the rows of {listing(some, 5)} cover under half of the table's time"
    elif (pauses["end"] - pauses["start"] > _SILENCE).any():
        doubt = "the table often has no row for over 12 hours"
    else:
        return
    raise _unclear(doubt, rows["origin"][0])

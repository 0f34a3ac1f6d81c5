"""How often predicted animals and locations are those that a person labelled."""

import math

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import respellings
from behavgenome.video._files import recording_of
from behavgenome.workflow.validation.results import Agreement

_NOBODY = ["none", "nobody", "-", "empty"]  # in place of an animal: the frame was labelled, and none is in view
_ABSENT = "(not in view)"
_FRAME = ["clip", "frame"]
_Z = 1.959964  # standard deviations that hold 95%


def interval(right: pl.Series, group: pl.Series) -> tuple[float, float]:
    """Wilson's 95% interval, widened as far as the errors cluster in recordings (Kish's design effect)."""
    count, share = float(len(right)), float(right.sum()) / len(right)
    spread = pl.DataFrame({"group": group, "off": right - share}).group_by("group").sum()["off"]
    if len(spread) > 1 and 0 < share < 1:
        count /= max(float((spread**2).sum()) * len(spread) / (len(spread) - 1) / (count * share * (1 - share)), 1)
    middle = share + _Z**2 / (2 * count)
    half = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    return max(middle - half, 0) / (1 + _Z**2 / count), min((middle + half) / (1 + _Z**2 / count), 1)


def _respelt(predicted: pl.DataFrame, labelled: pl.DataFrame) -> list[pl.DataFrame]:
    """Both tables, with one spelling of each animal and location."""
    tables = [predicted, labelled]
    for column in ("animal", "location"):
        names = pl.concat([table[column] for table in tables]).drop_nulls().unique(maintain_order=True)
        tables = [table.with_columns(table[column].replace(respellings(names))) for table in tables]
    return [table.select(*_FRAME, "animal", "location").unique(maintain_order=True) for table in tables]


def _judged(predicted: pl.DataFrame, present: pl.DataFrame) -> pl.DataFrame:
    """Each prediction beside the `own` location of its animal, and the animal that is `there` where it points."""
    there = present.group_by(*_FRAME, "location").agg(there=pl.col("animal").min())
    only = present.group_by(_FRAME).agg(only=pl.when(pl.len() == 1).then(pl.col("location").first()))
    table = predicted.join(present.rename({"location": "own"}), [*_FRAME, "animal"], "left")
    table = table.join(there, [*_FRAME, "location"], "left").join(only, _FRAME, "left")
    both = pl.col("own").eq_missing(pl.col("location"))
    # An animal that is in view but elsewhere is a wrong identity only if another one is where it was put.
    identity = both | (pl.col("own").is_not_null() & pl.col("there").is_null())
    return table.with_columns(identity=identity, placed=pl.col("there").is_not_null(), both=both)


def _confusion(judged: pl.DataFrame) -> pl.DataFrame:
    animal = pl.when("identity").then("animal").otherwise(pl.col("there").fill_null(_ABSENT))
    location = pl.when("placed").then("location").otherwise(pl.coalesce("own", "only", pl.lit(_ABSENT)))
    sides = {"animal": animal, "location": location}
    pairs = pl.concat(judged.select(of=pl.lit(of), predicted=of, labelled=truth) for of, truth in sides.items())
    return pairs.group_by(pl.all()).len("count").sort("of", -pl.col("count").cast(pl.Int64), "predicted", "labelled")


def _score(name: str, right: pl.Series, clips: pl.Series) -> tuple[object, ...]:
    if right.is_empty():
        return name, 0, 0, None, None, None
    recordings = clips.replace({clip: recording_of(clip) for clip in clips.unique()})
    return name, right.sum(), len(right), right.mean(), *interval(right.cast(pl.Float64), recordings)


def _never_predicted(predicted: pl.DataFrame, present: pl.DataFrame) -> list[str]:
    """Notes on names that only the labels have. If the two sides share no name, that is an error."""
    notes = []
    for column in ("animal", "location"):
        ours, theirs = set(predicted[column]), set(present[column])
        if not ours & theirs:
            problem = (
                f"the {column}s predicted are {listing(sorted(ours))}, and those labelled {listing(sorted(theirs))}"
            )
            raise InputError(problem, "Use the same names in both")
        if theirs - ours:
            notes.append(f"Labelled, and never predicted: {listing(sorted(theirs - ours))}.")
    return notes


def compare(predicted: pl.DataFrame, labelled: pl.DataFrame) -> Agreement:
    """Score the predictions that name an animal and a location, in the frames that are labelled."""
    predicted, labelled = _respelt(predicted, labelled)
    done = labelled.drop_nulls("animal")
    present = done.drop_nulls("location").remove(pl.col("animal").str.to_lowercase().is_in(_NOBODY))
    within = predicted.join(done, _FRAME, "semi")
    if (made := within.drop_nulls()).is_empty():
        clips = [listing(table["clip"].unique().sort(), 3) for table in (done, predicted.drop_nulls())]
        problem = f"no labelled frame has a prediction. The labels are of {clips[0]}; the predictions of {clips[1]}"
        raise InputError(problem, "Fill in animal and location, with the same clip names and frame numbers")
    if present.is_empty():
        raise InputError("no animal in the labels has a location", "Fill in the locations of those in view")
    judged = _judged(made, present)
    found = present.join(made.with_columns(found=True), present.columns, "left")
    measures = {"identity": "identity", "location": "placed", "both": "both"}
    scores = [_score(name, judged[column], judged["clip"]) for name, column in measures.items()]
    scores.append(_score("found", found["found"].is_not_null(), found["clip"]))
    left_out = {
        "prediction": (len(within) - len(made), "with no animal or no location"),
        "predicted frame": (predicted.n_unique(_FRAME) - within.n_unique(_FRAME), "with no label"),
        "frame": (labelled.n_unique(_FRAME) - done.n_unique(_FRAME), "not labelled yet"),
    }
    notes = [f"Left out: {counted(count, noun)} {why}." for noun, (count, why) in left_out.items() if count]
    table = pl.DataFrame(scores, ["measure", "right", "of", "share", "low", "high"], orient="row")
    return Agreement({"scores": table, "confusion": _confusion(judged)}, notes + _never_predicted(made, present))

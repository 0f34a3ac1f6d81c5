"""What the page needs to know of a study before it shows anything. It grows with the days, not with the data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from behavgenome.core import timeline
from behavgenome.core.colours import apart, colour, rgb_text, shades
from behavgenome.core.measures import KINDS, words_for
from behavgenome.core.names import bed_name, natural
from behavgenome.core.tables import split
from behavgenome.core.timeline import DAY, HOUR, MINUTE, Genome
from behavgenome.core.tracks import TOGETHER, Track
from behavgenome.sampling.coverage import OBSERVED, RECORDED
from behavgenome.store.igv import Shown, shown
from behavgenome.store.output import REPORT, Output
from behavgenome.store.session_list import SessionList, list_sessions

_FIRST_SHOWN = 4
# The tracks that have a value only while their animals are in view. The distance within a pair is not a measure.
_NEED_VIEW = {"distance", TOGETHER, *(kind.name.removesuffix(":") for kind in KINDS if kind.of.needs_view)}


def _day(genome: Genome, chrom: str, session: str | None) -> dict[str, Any]:
    day, size = timeline.day_of(chrom), genome.sizes[chrom]
    about: dict[str, Any] = {"chrom": chrom, "length": size, "date": day and day.isoformat()}
    about["title"] = f"{day:%a} {day.day} {day:%b %Y}" if day else session or chrom.removeprefix("r_")
    for at in range(0, size, 15 * MINUTE) if day and size != DAY else ():
        clock = timeline.local(genome.origins[chrom] + at, genome.timezone)
        if shift := clock.hour * HOUR + clock.minute * MINUTE - at:
            return about | {"change": {"at": at, "by": shift}}
    return about


def _sessions(genome: Genome, sessions: SessionList) -> Iterator[dict[str, Any]]:
    """Each session on the chromosome where it starts."""
    placed = genome.place(sessions.each.select("start", "end", "session")).sort("chrom")
    first = {row.pop("session"): row for row in placed.unique("session", keep="first").to_dicts()}
    for row in sessions.each.iter_rows(named=True):
        levels = {factor: row[factor] for factor in sessions.factors if row[factor] is not None}
        yield {"name": row["session"], "animals": row["animal"], "factors": levels, **first[row["session"]]}


def _backdrop(output: Output, track: Track) -> dict[str, list[str]]:
    """The tracks that say when this one could have had a value: `watched`, and within that, `seen`."""

    def having(*kinds: str) -> list[str]:
        each = ([Track((animal,), kind) for kind in kinds] for animal in track.animals)
        return [next(t.path for t in own if t in output.tracks) for own in each if any(t in output.tracks for t in own)]

    seen = Track(track.animals, "visible")
    if track.kind in _NEED_VIEW and seen in output.tracks:
        return {"watched": having("recorded"), "seen": [seen.path]}
    if track.is_count and having("recorded"):
        return {"watched": having("recorded")}
    if track.kind in ("proximity", "contact"):
        return {"watched": having("sensed")}
    if track.kind == "events" or not track.animals:
        return {}
    sources = {s for label in output.tracks[track] for s in output.sources_of.get("behaviour", {}).get(label, [])}
    return {"watched": having(*(f"observed {source}" for source in sources if len(sources) == 1), "observed")}


def _track(output: Output, one: Shown) -> dict[str, Any]:
    track = one.track
    about: dict[str, Any] = {
        "animals": track.animals,
        "group": track.group,
        "kind": track.kind,
        "unit": one.unit,
        "path": track.path,
    }
    if track.is_signal:
        about |= {"bigwig": track.bigwig, "range": one.scale, "colour": rgb_text(track.kind)}
    labels = {} if track.is_signal else {bed_name(label): label for label in output.tracks[track]}
    return about | {"labels": labels, "empty": not one.records, **_backdrop(output, track)}


def _events(output: Output) -> Iterator[dict[str, Any]]:
    """Each event where it starts, with its whole length."""
    events = output.whole("event").group_by("id").agg(pl.col("start", "end", "label").first(), "animal")
    events = events.with_columns(pl.col("animal").list.drop_nulls(), length=pl.col("end") - pl.col("start"))
    placed = output.genome.place(events.sort("start", "id").with_columns(end=pl.col("start") + 1))
    return placed.select("chrom", "start", "length", "label", animals="animal").iter_rows(named=True)


def _daily(output: Output) -> dict[str, dict[str, list[int]]]:
    """For each animal and day: ms covered, ms active, the ms that this is a share of, the first and last covered."""
    length = (pl.col("end") - pl.col("start")).sum()
    coverage = output.table("coverage").drop_nulls("animal").filter(pl.col("status").is_in([RECORDED, OBSERVED]))
    edges = coverage.group_by("animal", "chrom").agg(first=pl.col("start").min(), last=pl.col("end").max())
    days = output.table("days").select("animal", "chrom", covered="recorded_ms", active="moving_ms", of="visible_ms")
    watched = coverage.filter(status=OBSERVED).group_by("animal", "chrom", "source").agg(covered=length)
    watched = watched.group_by("animal", "chrom").agg(pl.col("covered").max()).join(days, ["animal", "chrom"], "anti")
    if len(watched):
        # A bout is the nearest thing to moving that such a source has. Each counts as a minute.
        bouts = output.table("intervals").filter(pl.col("category").is_in(["behaviour", "contact"]))
        counts = bouts.group_by("animal", "chrom").agg(active=pl.len().cast(pl.Int64) * MINUTE)
        days = pl.concat(
            [days, watched.join(counts, ["animal", "chrom"], "left").fill_null(0).with_columns(of="covered")]
        )
    rows = days.join(edges, ["animal", "chrom"])
    return {
        animal: {chrom: values for _, chrom, *values in own.rows()} for animal, own in split(rows, "animal").items()
    }


def _colours(tracks: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, dict[str, str]]]:
    """For each kind of track and each label, the colour to show for each of its shades in the BED files."""

    def labels(kind: str) -> set[str]:
        return {label for track in tracks if track["kind"] == kind for label in track["labels"].values()}

    found = {}
    for kinds in (("location", "behaviour"), ("events",), ("phases",)):  # those that share a legend
        shown = apart(*map(labels, kinds))
        for kind in kinds:
            found[kind] = {n: dict(zip(shades(colour(n)), shades(shown[n]), strict=True)) for n in sorted(labels(kind))}
    return found


def describe(output: Output, flagged: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """`flagged` has the animals whose use of space was unusual on each day."""
    tracks = [_track(output, one) for one in shown(output) if one.track.kind not in ("recorded", "visible", "sensed")]
    tracks = [track for track in tracks if track["kind"].partition(" ")[0] != "observed" or "bigwig" in track]
    cages = dict(output.table("animals")["animal", "cage"].iter_rows())
    animals = sorted(cages, key=lambda animal: (natural(cages[animal] or ""), natural(animal)))
    listed = list_sessions(output)
    sessions = list(_sessions(output.genome, listed))
    names = {session["chrom"]: session["name"] for session in sessions}
    return {
        "name": output.study.name,
        "timezone": output.timezone,
        "days": [_day(output.genome, chrom, names.get(chrom)) for chrom in sorted(output.genome.sizes, key=natural)],
        "sessions": sessions,
        "bySession": listed.are_all,
        "animals": [{"name": animal, "cage": cages[animal]} for animal in animals],
        "first": [animal for animal in animals if cages[animal] == cages[animals[0]]][:_FIRST_SHOWN],
        "tracks": tracks,
        "colours": _colours(tracks),
        "events": list(_events(output)),
        "daily": _daily(output),
        "activity": f"time {words_for('moving')}" if output.recorded else "bouts",
        "flagged": flagged,
        "report": (output.folder / REPORT).is_file(),
    }

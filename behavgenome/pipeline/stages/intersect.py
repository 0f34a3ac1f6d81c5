"""Intersect tracks with every kind of event, through bedtools."""

import polars as pl

from behavgenome.core.names import file_name
from behavgenome.formats import tsv
from behavgenome.pipeline.intersect import summary
from behavgenome.pipeline.question import Question
from behavgenome.pipeline.stages import parts, tasks
from behavgenome.store.build import building
from behavgenome.store.output import Output

_USUAL = ("location", "behaviour")


def _table(output: Output, track: str) -> pl.DataFrame | None:
    """The tables of `behavgenome intersect --table` for each label that concerns the track, one below the other."""
    events, owners = output.whole("event"), [found.animals for found in output.find_tracks(track.partition(":")[0])]
    if all(owners):
        events = events.filter(pl.col("animal").is_in([animal for animals in owners for animal in animals]))
    tables = [summary(output.folder, Question(label, track)) for label in events["label"].unique().sort()]
    return pl.concat(tables, how="diagonal_relaxed") if tables else None


def run(job: bytes) -> None:
    output, asked = Output.open(parts.MERGED), tasks.Intersect.model_validate_json(job).tracks
    usual = [kind for kind in _USUAL if any(track.kind == kind for track in output.tracks)]
    lines = []
    with building(tasks.OUT) as build:
        for track in usual if asked is None else [] if asked == ["none"] else asked:
            if (table := _table(output, track)) is not None:
                name = f"intersections/{file_name(track)}.tsv"
                build.path(name).write_text(tsv.render(table), encoding="utf-8")
                lines.append(f"{track} during each event ({name})")
        build.add("intersections")
    tasks.save(tasks.Found(lines=lines))

"""Commands that write a study or its tracks."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import behavgenome as api
from behavgenome.cli import options
from behavgenome.cli.options import (
    Animals,
    Bgzip,
    Fps,
    FrameSize,
    Gff,
    KeepGoing,
    MappingName,
    Out,
    Seed,
    Start,
    Study,
    Times,
    Timezone,
    progress,
)
from behavgenome.core.tracker_formats import TRACKER_FORMATS

StableIds = Annotated[bool, Option("--stable-ids", help="The tracker's numbers mean the same animals in every clip.")]
Unnamed = Annotated[int | None, Option(metavar="NUMBER", help="How many animals, if they cannot be told apart.")]
NamePattern = Annotated[str | None, Option(metavar="PATTERN", help="What the files' names give: '{animal}_%Y%m%d'.")]


def _next(study: Path) -> None:
    print("\nNext: behavgenome", shlex.join(["run", str(study), "-o", str(study.parent / "out")]))


def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="To be made.")] = Path("behavgenome-demo"),
) -> None:
    """Simulate a small study, run it, and say what to open."""
    print(api.demo(folder, progress=progress))


def init(
    paths: Annotated[list[Path], Argument(metavar="PATH", help="Tracker files, logs and zone maps, or folders.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The file to write.")] = Path("study.toml"),
    timezone: Timezone = None,
    animals: Animals = None,
    fps: Fps = None,
    start: Start = None,
    frame_size: FrameSize = None,
    stable_ids: StableIds = False,
    unnamed: Unnamed = None,
    name_pattern: NamePattern = None,
) -> None:
    """Look at your files and write a commented study file."""
    draft = api.init(
        paths,
        out,
        timezone=timezone,
        animals=options.animals(animals),
        fps=fps,
        start=start,
        frame_size=options.frame_size(frame_size),
        stable_ids=stable_ids or None,
        unnamed=unnamed,
        name_pattern=name_pattern,
    )
    print(draft)
    if draft.ready:
        _next(out)


def run(study: Study, out: Out, bgzip: Bgzip = False, gff: Gff = False, keep_going: KeepGoing = False) -> None:
    """Make a study's tracks, statistics and report."""
    print(api.run(study, out, bgzip=bgzip, gff=gff, keep_going=keep_going, progress=progress))


def tracks(study: Study, out: Out, bgzip: Bgzip = False, gff: Gff = False, keep_going: KeepGoing = False) -> None:
    """Make a study's tables, tracks, genome and IGV session."""
    print(api.tracks(study, out, bgzip=bgzip, gff=gff, keep_going=keep_going, progress=progress))


def report(out: options.Folder) -> None:
    """Write report.html again, after further analyses."""
    print(f"Wrote {api.report(out)}.")


def convert(
    files: Annotated[
        list[Path], Argument(metavar="FILE", help="Tracker files or tables of behaviour, or a folder of them.")
    ],
    out: Out,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help=f"One of {', '.join(TRACKER_FORMATS)}."),
    ] = None,
    fps: Fps = None,
    start: Start = None,
    timezone: Timezone = None,
    animals: Animals = None,
    stable_ids: StableIds = False,
    unnamed: Unnamed = None,
    name_pattern: NamePattern = None,
    allow: Annotated[
        str | None, Option(metavar="NAMES", help="What is meant and no fault: overlaps, frame_sizes or early_ends.")
    ] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="A husbandry log.")] = None,
    zones: Annotated[Path | None, Option(metavar="FILE", help="A VIA or GeoJSON zone map.")] = None,
    keypoints: Annotated[str | None, Option(metavar="NAMES", help="Those that give the position: nose,neck.")] = None,
    clip_seconds: Annotated[float | None, Option(metavar="NUMBER", help="The length of each clip.")] = None,
    frame_size: FrameSize = None,
    vid_stride: Annotated[int | None, Option(metavar="NUMBER", help="The one that ultralytics tracked with.")] = None,
    px_per_cm: Annotated[float | None, Option(metavar="NUMBER", help="The scale, for centimetres.")] = None,
    moving_speed: Annotated[float | None, Option(metavar="NUMBER", help="Moving starts here, in px/s or cm/s.")] = None,
    mapping: MappingName = None,
    times: Times = None,
    date_order: Annotated[str | None, Option(metavar="ORDER", help="For dates such as 01/06/2022: dmy or mdy.")] = None,
    observed: Annotated[str | None, Option(metavar="WHEN", help="continuous, focal, rows, or a file.")] = None,
    window: Annotated[str | None, Option(metavar="LENGTH", help="Of the signals made from values: 30min.")] = None,
    unpaired: Annotated[str | None, Option(metavar="WHAT", help="For a START with no STOP: drop or close.")] = None,
    observations: Annotated[str | None, Option(metavar="NAMES", help="The BORIS observations to read: *_K.")] = None,
    bgzip: Bgzip = False,
    gff: Gff = False,
) -> None:
    """Make tracks straight from files, with no study file."""
    account = api.convert(
        files,
        out,
        format=format,
        fps=fps,
        start=start,
        timezone=timezone,
        events=events,
        zones=zones,
        mapping=mapping,
        times=times,
        date_order=date_order,
        observed=observed,
        window=window,
        unpaired=unpaired,
        observations=options.words(observations),
        bgzip=bgzip,
        gff=gff,
        progress=progress,
        animals=options.animals(animals),
        stable_ids=stable_ids or None,
        unnamed=unnamed,
        name_pattern=name_pattern,
        allow=options.words(allow),
        keypoints=options.words(keypoints),
        clip_seconds=clip_seconds,
        frame_size=options.frame_size(frame_size),
        vid_stride=vid_stride,
        px_per_cm=px_per_cm,
        moving_speed=moving_speed,
    )
    print(account)


def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to make.")],
    days: Annotated[int | None, Option(metavar="NUMBER", help="How many days.  [default: 3; with --video, 1]")] = None,
    cages: Annotated[int, Option(metavar="NUMBER", help="Each has two animals and two cameras.")] = 1,
    clips: Annotated[
        int | None, Option(metavar="NUMBER", help="Clips a day; 81 fill it.  [default: 12; with --video, 4]")
    ] = None,
    fps: Annotated[float, Option(metavar="NUMBER", help="Frames a second.")] = 36.5,
    effect: Annotated[
        float, Option(metavar="NUMBER", help="Of cleaning on time on the top balcony: 1 doubles it, 0 is none.")
    ] = 1.0,
    seed: Seed = 0,
    start: Annotated[str, Option(metavar="DATE", help="The first day.")] = "2022-05-12",
    video: Annotated[bool, Option("--video", help="Render clips, and labelled frames to train on.")] = False,
    seconds: Annotated[int, Option(metavar="NUMBER", help="Of each rendered clip. Other clips last ten minutes.")] = 30,
) -> None:
    """Write a made-up study with a known truth."""
    study = api.simulate(
        folder,
        days=days,
        cages=cages,
        clips=clips,
        fps=fps,
        effect=effect,
        seed=seed,
        start=start,
        video=video,
        seconds=seconds,
        progress=progress,
    )
    print(f"Wrote {study}. The truth is in {folder / 'truth'}.")
    if video:
        print(
            "\nNext: behavgenome video train", shlex.join([f"{folder}/training/labels.json", "-o", f"{folder}/model"])
        )
    else:
        _next(study)

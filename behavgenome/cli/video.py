"""The video commands, and validate."""

import signal
from pathlib import Path
from threading import Event
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import behavgenome as api
from behavgenome.cli import options
from behavgenome.cli.options import Folder, FrameSize, Seed, Study, Timezone, progress

app = Typer(name="video", help="From cameras to detections.", no_args_is_help=True, rich_markup_mode=None)

Videos = Annotated[list[Path], Argument(metavar="VIDEO", help="Videos, or folders of them.")]
Into = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")]
Frames = Annotated[str | None, Option(metavar="FIRST-LAST", help="Only these frames, counting from 0: 800-1099.")]
Keypoints = Annotated[str | None, Option(metavar="NAMES", help="Of poses, only these: head,thorax,abdomen.")]


@app.command()
def record(
    source: Annotated[str, Argument(metavar="SOURCE", help="pi, a camera's number, a device or a stream's address.")],
    out: Into,
    name: Annotated[str, Option(metavar="TEXT", help="What each clip's name starts with.")] = "camera",
    since: Annotated[str, Option("--from", metavar="TIME", help="When to start each day.")] = "00:00",
    until: Annotated[str, Option(metavar="TIME", help="When to stop each day.")] = "00:00",
    clip: Annotated[str, Option(metavar="LENGTH", help="Of each clip.")] = "10min",
    stop_after: Annotated[str | None, Option(metavar="LENGTH", help="Stop for good after this long: 30s.")] = None,
    frame_size: FrameSize = None,
    fps: Annotated[float | None, Option(metavar="NUMBER", help="Frames a second to ask the camera for.")] = None,
    min_free: Annotated[float, Option(metavar="GB", help="Stop when the disk has less than this free.")] = 2.0,
    timezone: Timezone = None,
) -> None:
    """Record clips on a daily schedule, with each frame's time."""
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    made = api.video.record(
        source,
        out,
        name=name,
        since=since,
        until=until,
        clip=clip,
        stop_after=stop_after,
        size=options.frame_size(frame_size),
        fps=fps,
        min_free=min_free,
        timezone=timezone,
        stop=stop,
        say=lambda text: print(text, flush=True),
    )
    print(f"Stopped. Clips recorded: {len(made):,}.")


@app.command()
def prepare(
    videos: Videos,
    out: Into,
    seconds: Annotated[float | None, Option(metavar="NUMBER", help="A whole clip's length, for its true rate.")] = None,
    fps: Annotated[float | None, Option(metavar="NUMBER", help="The nominal rate, for clips cut short.")] = None,
    split: Annotated[bool, Option("--split", help="Cut each frame into a left and a right camera.")] = False,
) -> None:
    """Make recorded clips seekable, at their true rate."""
    print(api.video.prepare(videos, out, seconds=seconds, fps=fps, split=split, progress=progress))


@app.command()
def frames(
    videos: Videos,
    out: Into,
    purpose: Annotated[Literal["training", "validation", "zones"], Option("--for", help="Their use.")] = "training",
    count: Annotated[int, Option(metavar="NUMBER", help="Frames, for training or validation.")] = 200,
    classes: Annotated[str, Option(metavar="NAMES", help="For training: what to outline.")] = "body,head,headpiece",
    seen: Annotated[Path | None, Option(metavar="OUT", help="For validation: only where this run saw one.")] = None,
    change: Annotated[
        float, Option(metavar="NUMBER", help="For zones: the share of the picture that makes a new set-up.")
    ] = 0.04,
    seed: Seed = 0,
) -> None:
    """Pick frames to label, or to draw zones on."""
    named = options.words(classes) or ["body"]
    made = api.video.frames(
        videos, out, purpose=purpose, count=count, classes=named, seen=seen, change=change, seed=seed, progress=progress
    )
    print(made)


@app.command()
def train(
    labels: Annotated[list[Path], Argument(metavar="LABELS", help="VIA or SLEAP files.")],
    out: Into,
    images: Annotated[Path | None, Option(metavar="DIR", help="VIA's images, if not beside its file.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME", help="The VIA attribute that holds the class.")] = None,
    background: Annotated[bool, Option("--background", help="VIA's images with no region show no animal.")] = False,
    video: Annotated[list[Path] | None, Option(metavar="FILE", help="A video that SLEAP's file labels.")] = None,
    by_track: Annotated[bool, Option("--by-track", help="Make each SLEAP track a class of its own.")] = False,
    keypoints: Keypoints = None,
    frames: Frames = None,
    most: Annotated[int, Option(metavar="NUMBER", help="The most frames to take from SLEAP's poses.")] = 1000,
    weights: Annotated[Path | None, Option(metavar="FILE", help="A .pt file to start from.")] = None,
    network: Annotated[str, Option(metavar="NAME", help="The design, when starting from scratch.")] = "yolov8n-seg",
    size: Annotated[int, Option(metavar="NUMBER", help="The long side of the network's input, in pixels.")] = 640,
    epochs: Annotated[int, Option(metavar="NUMBER", help="Passes through the frames.")] = 100,
    batch: Annotated[int, Option(metavar="NUMBER", help="Frames at a time; fewer need less memory.")] = 8,
    confidence: Annotated[float, Option(metavar="NUMBER", help="At which to measure it, and later to track.")] = 0.5,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:1 or mps.")] = "auto",
    seed: Seed = 0,
) -> None:
    """Train a YOLO model on your labels, and measure it."""
    trained = api.video.train(
        labels,
        out,
        images=images,
        attribute=attribute,
        background=background,
        video=video or (),
        by_track=by_track,
        keypoints=options.words(keypoints) or (),
        frames=frames,
        most=most,
        weights=weights,
        network=network,
        size=size,
        epochs=epochs,
        batch=batch,
        confidence=confidence,
        device=device,
        seed=seed,
        progress=progress,
    )
    print(trained)


@app.command()
def track(
    videos: Annotated[list[Path], Argument(metavar="VIDEO", help="Videos, folders of them, or one study file.")],
    out: Into,
    model: Annotated[Path | None, Option(metavar="FILE", help="The weights, a .pt file.")] = None,
    size: Annotated[
        int | None, Option(metavar="NUMBER", help="The network's long side.  [default: as trained]")
    ] = None,
    rate: Annotated[str | None, Option(metavar="NUMBER", help="Looks a second, or all.  [default: 6]")] = None,
    no_skip: Annotated[bool, Option("--no-skip", help="Run the network on unchanged scenes too.")] = False,
    confidence: Annotated[
        float | None, Option(metavar="NUMBER", help="That starts a track.  [default: as trained]")
    ] = None,
    tracker: Annotated[Literal["botsort", "bytetrack"] | None, Option(help="Linker.  [default: botsort]")] = None,
    body: Annotated[str | None, Option(metavar="NAMES", help="The model's classes that are animals.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="auto, cpu, cuda, cuda:1 or mps.")] = None,
) -> None:
    """Find and follow the animals, to a detections file for each clip."""
    found = api.video.track(
        videos,
        out,
        model=model,
        size=size,
        rate=rate,
        skip_still=False if no_skip else None,
        confidence=confidence,
        tracker=tracker,
        body=options.words(body),
        device=device,
        progress=progress,
    )
    print(found)


@app.command()
def overlay(
    study: Study,
    run: Folder,
    out: Into = Path("overlays"),
    clip: Annotated[str | None, Option(metavar="NAME", help="Show this clip.")] = None,
    event: Annotated[str | None, Option(metavar="LABEL", help="Show the events with this label.")] = None,
    locus: Annotated[str | None, Option(metavar="WHEN", help="Show this locus or clock time.")] = None,
    margin: Annotated[str, Option(metavar="LENGTH", help="Shown before and after an event or locus.")] = "5s",
    longest: Annotated[str, Option(metavar="LENGTH", help="The most that one video shows.")] = "10min",
    most: Annotated[int, Option(metavar="NUMBER", help="The most events to show, from the first on.")] = 5,
) -> None:
    """Draw masks, names, zones and clock time on the video."""
    shown = {"clip": clip, "event": event, "locus": locus}
    made = api.video.overlay(study, run, out, **shown, margin=margin, longest=longest, most=most, progress=progress)
    print(*made, sep="\n")


def validate(
    predicted: Annotated[Path, Argument(metavar="PREDICTED", help="A table, a run's folder or a tracker's file.")],
    labelled: Annotated[Path | None, Argument(metavar="LABELLED", help="The truth, unless PREDICTED holds it.")] = None,
    frames: Frames = None,
    distance: Annotated[float | None, Option(metavar="PIXELS", help="Match positions this near, not boxes.")] = None,
    keypoints: Keypoints = None,
    out: Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="Also write the tables here.")] = None,
) -> None:
    """Score identity, location or tracking against labels."""
    named = options.words(keypoints)
    print(api.validate(predicted, labelled, frames=frames, distance=distance, keypoints=named, out=out))

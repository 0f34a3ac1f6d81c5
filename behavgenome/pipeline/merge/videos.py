"""The stored table of each clip's video, for the browser."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import find_files
from behavgenome.store import video_paths
from behavgenome.store.clip_times import is_video

VIDEOS = dict.fromkeys(["source", "clip", "path"], pl.String)


def _by_name(patterns: Sequence[str], base: Path, notes: list[str]) -> dict[str, Path]:
    """Each video under its name with any number of its folders. Of two forms, the one that browsers play wins."""
    files: list[Path] = []
    for pattern in patterns:
        try:
            files += filter(is_video, find_files([pattern], base))
        except InputError:  # videos often live on a drive that is not plugged in, and no result needs them
            notes.append(f"The browser will have no videos from {listing([pattern])}, as no file matches that.")
    found: dict[str, Path] = {}
    for file in sorted(files, key=lambda file: file.suffix.lower() in (".mp4", ".webm")):
        parts = (*file.parent.parts, clip_name(file))
        found |= {key("/".join(parts[depth:])): file for depth in range(len(parts))}
    return found


def table(study: Study, base: Path, out: Path, clips: Sequence[ClipResult], notes: list[str]) -> pl.DataFrame:
    """Paths are those of `video_paths`. A video that was not cut into its cameras serves both."""
    videos = {source: _by_name(r.videos, base, notes) for source, r in study.sources.items() if r.videos}
    base, out = base.resolve(), out.resolve()
    rows, missing = [], []
    for clip in (clip for clip in clips if videos.get(clip.source)):
        name = key(clip.name)
        forms = (name, name.removesuffix(f"_{key(clip.camera or '')}"))
        if file := next(filter(None, map(videos[clip.source].get, forms)), None):
            rows.append((clip.source, clip.name, video_paths.way(file, base, out)))
        else:
            missing.append(clip.name)
    notes += [f"No video is named like {counted(len(missing), 'clip')}: {listing(missing, 3)}."] * bool(missing)
    return pl.DataFrame(rows, VIDEOS, orient="row").unique(maintain_order=True)

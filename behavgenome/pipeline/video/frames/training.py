"""Varied frames to outline, as a VIA project."""

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence

from behavgenome.core.errors import counted, listing
from behavgenome.pipeline.video.frames.work import Frames, Work
from behavgenome.video import choosing, via

_CANDIDATES = 6  # for each frame that is chosen


def write(work: Work, count: int, classes: Sequence[str]) -> Frames:
    some = work.some(count)
    each = -(-count * _CANDIDATES // len(some))
    seen = [glance for _, own in work.each(some, lambda v: choosing.glances(v, each, work.rng)) for glance in own]
    chosen = defaultdict(list)
    for glance in choosing.varied([glance for glance in seen if not glance.dark] or seen, count) if seen else ():
        chosen[glance.video].append(glance.frame)
    table, path = work.save(chosen), work.build.out / "project.json"
    images = dict(via.entry(name, work.build.path(name).stat().st_size) for name in table["image"])
    work.build.path(path.name).write_text(json.dumps(via.project(images, classes, work.build.out)))
    command = shlex.join(["behavgenome", "video", "train", str(path.with_name("labels.json")), "-o", "model"])
    text = f"Open {path} in VIA 2, outline every {listing(classes)} in its {counted(len(table), 'frame')}"
    rest = f", tick {via.EMPTY} under File Annotations where there is no animal, and save it there as labels.json."
    return Frames(path, work.notes, table, f"{text}{rest}\nNext: {command}")

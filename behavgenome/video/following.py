"""Track numbers for bodies, from ultralytics' BoT-SORT or ByteTrack."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from behavgenome.video import libraries
from behavgenome.video.finding import FAINT, Thing

_MEMORY = 1.0  # seconds for which a lost track can be picked up again
_ROOM = 1.5  # boxes are enlarged, so that an animal still overlaps itself when frames are left out


class Follower:
    def __init__(self, tracker: str, confidence: float, step: float) -> None:
        options = SimpleNamespace(
            track_high_thresh=confidence,
            new_track_thresh=confidence,
            track_low_thresh=FAINT,
            track_buffer=max(round(_MEMORY / step), 1),
            match_thresh=0.8,
            fuse_score=False,
            gmc_method=None,  # the camera is fixed
            with_reid=False,
            proximity_thresh=0.5,
            appearance_thresh=0.8,
        )
        trackers = libraries.ultralytics("trackers")
        self._tracker = (trackers.BOTSORT if tracker == "botsort" else trackers.BYTETracker)(options)
        self._boxes = libraries.ultralytics("engine.results").Boxes

    def follow(self, bodies: Sequence[Thing]) -> dict[int, int]:
        """The track of each body that has one, by its place in `bodies`.

        A track counts from its first frame, not its second: whether it is an animal is for the identity step to say.
        """
        table = np.array([(b.left, b.top, b.width, b.height, b.confidence, 0) for b in bodies]).reshape(-1, 6)
        centre, half = table[:, :2] + table[:, 2:4] / 2, table[:, 2:4] * _ROOM / 2
        self._tracker.update(self._boxes(np.c_[centre - half, centre + half, table[:, 4:]], (0, 0)))
        current = (track for track in self._tracker.tracked_stracks if track.frame_id == self._tracker.frame_id)
        return {int(track.idx): track.track_id for track in current}

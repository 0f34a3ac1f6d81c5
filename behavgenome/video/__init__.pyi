from ._frames.step import frames as frames
from ._overlay.step import overlay as overlay
from ._prepare.step import prepare as prepare
from ._record.step import record as record
from ._track.step import track as track
from ._train.step import train as train

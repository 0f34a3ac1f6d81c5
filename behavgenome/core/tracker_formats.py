"""The names of the tracker formats, which the study file and the command line know without loading a reader."""

# Each is read by the module of its name in readers/trackers. A file is of the first format that recognises it, so
# those that are known only by a few plain headings or by rows of numbers come last.
TRACKER_FORMATS = (
    "nwb",
    "cbc",
    "sleap",
    "idtracker",
    "deeplabcut",
    "behavgenome",
    "ethovision",
    "anymaze",
    "trex",
    "anipose",
    "wide",
    "table",
    "yolo",
    "mot",
)

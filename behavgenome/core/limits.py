"""Sizes past which input is refused. Each is far above real use, so passing one means a typo."""

DAYS = 7320  # from a study's first day to its last
CLIP_DAYS = 400  # from a clip's start to its last row
ANIMALS = 2000
YEARS = range(1970, 2101)
COORDINATE = 1e9  # further out, a number is a tracker's mark for "not found"
VALUE = 1e18  # of a behaviour; sums of them must fit a bigWig's 32-bit numbers
FILE_BYTES = 8 * 2**30  # one text file, unpacked
PACKING = 50  # unpacked over packed size, past 256 MB; tables pack about ten times
ROWS = 200_000_000  # of one file
LINE_BYTES = 2**21  # a pose of 100 animals with 100 keypoints each takes a third of it
HEADER_ROWS = 100  # rows above a table's header

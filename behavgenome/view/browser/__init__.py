"""The tracks in igv.js, in clock time."""

"""The version of the package, and of the formats that users store."""

VERSION = "0.2.0"
__version__ = VERSION

# Study files, detections, samples/ and tables/. Raising it needs a tested migration.
FORMAT_VERSION = 2

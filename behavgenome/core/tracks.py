"""What a track is called, and what kind of data it holds."""

from typing import NamedTuple

from behavgenome.core.names import file_name

SIGNALS = ("speed", "distance")


class Track(NamedTuple):
    """One kind of data about the study (no animal), one animal or a pair."""

    animals: tuple[str, ...]
    kind: str

    @property
    def name(self) -> str:
        """`BM/location`, as users type it."""
        return "/".join(filter(None, ["--".join(self.animals), self.kind]))

    @property
    def is_signal(self) -> bool:
        return self.kind in SIGNALS

    @property
    def path(self) -> str:
        """The text file, from the output folder."""
        folder = "--".join(map(file_name, self.animals))
        return "/".join(filter(None, ["tracks", folder, self.kind])) + (".bedGraph" if self.is_signal else ".bed")

    @property
    def bigwig(self) -> str:
        return self.path.removesuffix(".bedGraph") + ".bw"

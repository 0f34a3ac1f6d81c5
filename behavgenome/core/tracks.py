"""What a track is called, and what kind of data it holds."""

from typing import NamedTuple

from behavgenome.core.names import file_name

# A second, from which an animal is on its `moving` track. "units" are those of a 3D file that does not state its
# own: usually squares of the calibration board, which are about 2 cm wide.
DEFAULT_MOVING_SPEED = {"px": 20.0, "cm": 2.0, "units": 1.0}
# The tracks of a cage of unnamed animals. The count in each zone is `count ZONE`.
COUNT, TOGETHER = "count", "together"


class Track(NamedTuple):
    """One kind of data about the study, a group, one animal or a pair."""

    animals: tuple[str, ...]
    kind: str
    is_signal: bool = False
    group: str = ""

    @property
    def owner(self) -> str:
        return f"group.{self.group}" if self.group else "--".join(self.animals)

    @property
    def is_count(self) -> bool:
        """Whether it says how many unnamed animals are in view, in their cage or in one zone."""
        return self.is_signal and self.kind.partition(" ")[0] == COUNT

    @property
    def name(self) -> str:
        """`BM/location`, as users type it."""
        return "/".join(filter(None, [self.owner, self.kind]))

    @property
    def path(self) -> str:
        """The text file, from the output folder."""
        folder = f"group.{file_name(self.group)}" if self.group else "--".join(map(file_name, self.animals))
        stem = "/".join(filter(None, ["tracks", folder, file_name(self.kind)]))
        return stem + (".bedGraph" if self.is_signal else ".bed")

    @property
    def bigwig(self) -> str:
        return self.path.removesuffix(".bedGraph") + ".bw"


def pair(a: str, b: str) -> tuple[str, str]:
    """Two names in alphabetical order."""
    return (a, b) if (a.casefold(), a) <= (b.casefold(), b) else (b, a)

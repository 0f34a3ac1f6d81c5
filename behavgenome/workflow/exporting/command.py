"""The public function, which puts the files into the output folder."""

from pathlib import Path
from typing import NamedTuple

from behavgenome.core import installation
from behavgenome.core.errors import InputError, counted, listing, noted
from behavgenome.core.threads import Progress, silent
from behavgenome.store.build import building, changed_note
from behavgenome.store.output import Location, Output
from behavgenome.workflow.exporting import periods, subjects

_FOLDER = "nwb"


class Exported(NamedTuple):
    files: list[Path]
    notes: list[str]

    def __str__(self) -> str:
        names = listing((file.name for file in self.files), 6)
        return "\n".join([f"{counted(len(self.files), 'file')} in {self.files[0].parent}: {names}", *noted(self.notes)])


def export(out: Location, *, nwb: bool = True, progress: Progress = silent) -> Exported:
    """Write an NWB file for each session or day, into the folder `nwb` of an output folder.

    Parameters
    ----------
    out : str or path
        The output folder of a run.
    nwb : bool
        Write NWB, which is the one format so far. It needs the extra `nwb`.
    progress : callable, optional
        Shows the progress of long steps. By default nothing is shown.

    Returns
    -------
    Exported
        The paths of the `files`, and `notes` on what the table of animals does not say.

    Notes
    -----
    A position has no row while the animal was out of view. The tables of recorded and observed time are the
    denominators: a share of the whole day is too low. A species, sex or age that the study does not give is left
    unknown. The files go when the study's data or settings change.

    Examples
    --------
    >>> import behavgenome
    >>> [file.name for file in behavgenome.export("out", nwb=True).files]
    ['d20220512.nwb', 'd20220513.nwb']
    """
    if not nwb:
        raise InputError("no format was named", "Add --nwb")
    output = Output.open(out)
    installation.require("nwb", ["pynwb", "ndx_pose"])
    from behavgenome.workflow.exporting.writing import write

    names, everyone = list[str](), dict[str, subjects.Animal]()
    with building(output.folder) as build:
        for period in periods.periods(output, progress):
            animals = [subjects.animal(name, own, output.timezone) for name, own in period.factors.items()]
            everyone |= {animal.name: animal for animal in animals}
            name = f"{_FOLDER}/{period.name}.nwb"
            names.append(f"{_FOLDER}/{period.name}_{len(names)}.nwb" if name in names else name)
            write(period, output.study, animals, build.path(names[-1]))
        if not names:
            raise InputError("no animal was recorded or observed", "Check the study's account of its files", out)
        kept = build.add(_FOLDER)
    notes = [*subjects.notes(list(everyone.values())), *changed_note(kept)]
    return Exported([output.folder / name for name in names], notes)

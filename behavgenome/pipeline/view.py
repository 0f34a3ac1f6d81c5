"""The tracks in a web browser."""

from behavgenome.core.tables import split
from behavgenome.core.timeline import day_name
from behavgenome.pipeline.analyses import load
from behavgenome.store.output import Location, Output
from behavgenome.view.browser import app
from behavgenome.view.browser.server import Viewer


def _flagged(output: Output) -> dict[str, list[str]]:
    """The animals that used the cage unusually, by chromosome."""
    if "space_use" not in load.names(output.folder):
        return {}
    days = split(load.read(output.folder, "space_use").filter("unusual"), "day")
    return {day_name(day): days[str(day)]["animal"].to_list() for day in output.genome.days if str(day) in days}


def view(out: Location, *, port: int | None = None) -> Viewer:
    """Serve an output folder to this computer alone, at a secret address, until the viewer is closed or Python ends.

    As the last value of a notebook's cell, the viewer shows the browser there.
    """
    output = Output.open(out)
    return Viewer(app.create(output, _flagged(output)), port)

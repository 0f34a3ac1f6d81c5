"""The tracks in a web browser."""

from behavgenome.store.output import Location, Output
from behavgenome.view.browser import app
from behavgenome.view.browser.server import Viewer


def view(out: Location, *, port: int | None = None) -> Viewer:
    """Serve an output folder to this computer alone, until the viewer is closed or Python ends.

    As the last value of a notebook's cell, the viewer shows the browser there.
    """
    output = Output.open(out)
    return Viewer(app.create(output, {}), port)

"""The analyses that `run` does, from one reading of the samples."""

from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _registry
from behavgenome.store.output import Location

_SHARES = {None: slice(None), "events": slice(0, 2), "animals": slice(2, None)}


def run(out: Location, progress: Progress = silent, group: str | None = None, to: Location | None = None) -> list[str]:
    """A task of the Nextflow pipeline does one `group` of the analyses, and writes them `to` a folder of its own."""
    return _registry.run(out, progress, _SHARES[group], to)

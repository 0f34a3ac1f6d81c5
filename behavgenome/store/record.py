"""Reading provenance.json, which says which files of an output folder are ours, and whether a run finished."""

import json
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError
from behavgenome.core.version import FORMAT_VERSION

PROVENANCE = "provenance.json"
WORK = ".behavgenome"  # in an output folder, for what is no result


def read_provenance(out: Path, record: str = PROVENANCE) -> dict[str, Any] | None:
    """What the last run recorded, or None if there was none."""
    path = out / record
    if not path.exists():
        return None
    try:
        found = json.loads(path.read_bytes())
        version, _ = int(found["format_version"]), dict(found["files"])
    except (ValueError, TypeError, KeyError):
        raise InputError("behavgenome did not write this file", "Choose another output folder", path) from None
    if version > FORMAT_VERSION:
        raise InputError(f"a later behavgenome wrote this folder (format {version})", "Upgrade behavgenome", out)
    return dict(found)


def written(out: Path, added: bool) -> list[str]:
    """The whole paths of the files of a run, or of those that analyses `added` to it."""
    record = read_provenance(out) or {}
    later = {name for names in record.get("added", {}).values() for name in names}
    return [f"{out.absolute()}/{name}" for name in record.get("files", ()) if (name in later) == added]

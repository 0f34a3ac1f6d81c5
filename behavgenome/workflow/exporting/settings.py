"""The settings that our NWB files carry, so that `convert` makes the same tracks from them as their study did."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from behavgenome.core.errors import listing
from behavgenome.core.study import Study
from behavgenome.readers import nwb_file

# No other is taken from a file, so none can name another file.
_OF_STUDY = {"timezone", "lights", "bin_ms", "max_gap", "proximity_distance", "distance_tracks"}
_OF_RECORDING = {"moving_speed", "unnamed"}
_OF_BEHAVIOUR = {"kind", "unobserved", "window", "statistic", "smooth", "shade"}
_LOGS = ("event", "phase")
Settings = dict[str, Any]


def _agreed(each: Sequence[Settings], names: set[str]) -> Settings:
    """Those of the named settings that are the same in all."""
    first = each[0] if each else {}
    return {
        name: first[name] for name in sorted(names) if name in first and all(o.get(name) == first[name] for o in each)
    }


def carried(study: Study) -> str:
    """As JSON."""
    whole = study.model_dump(mode="json", by_alias=True, exclude_none=True)
    behaviours = {source.get("name"): _agreed([source], _OF_BEHAVIOUR) for source in whole["behaviours"]}
    parts = {"study": _agreed([whole], _OF_STUDY), "recordings": _agreed(whole["recordings"], _OF_RECORDING)}
    return json.dumps({**parts, "behaviours": behaviours}, sort_keys=True)


class Restored(NamedTuple):
    """What a study file would say of some files of ours."""

    files: list[Path]
    study: Settings  # its top, with the animals, events and phases
    recordings: list[Settings]
    behaviours: list[Settings]  # one for each source, since each has an observed time of its own
    notes: list[str]


def _factors(file: nwb_file.NwbFile) -> dict[str, Settings]:
    found: dict[str, Settings] = defaultdict(dict)
    columns = (
        file.root.texts(f"processing/behavior/{nwb_file.ANIMALS}/{name}") for name in ("animal", "factor", "level")
    )
    for animal, factor, level in zip(*columns, strict=True):
        found[animal] |= {factor: level} if level else {}
    return found


def restored(paths: Sequence[Path]) -> Restored:
    """For those of the `paths` that `export` wrote."""
    stated: dict[Path, Settings] = {}
    holding: dict[str, list[str]] = defaultdict(list)  # the files with each category of rows
    sources: dict[str, list[Path]] = defaultdict(list)
    factors: dict[str, list[Settings]] = defaultdict(list)  # each animal's, in each of its files
    for path in filter(nwb_file.is_nwb, paths):
        with nwb_file.opened(path) as file:
            if not file.is_ours:
                continue
            stated[path] = json.loads(file.root.texts("general/data_collection")[0])
            for animal, own in _factors(file).items():
                factors[animal].append(own)
            is_dated = file.start("UTC")[0] is not None
            for category in file.own_rows["category"].unique():
                holding[category if is_dated or category not in _LOGS else "undated"].append(str(path))
            for source in file.own_rows.filter(category="observed")["source"].unique():
                sources[source].append(path)
    study = _agreed([own["study"] for own in stated.values()], _OF_STUDY)
    study["animals"] = {animal: _agreed(each, set(each[0])) for animal, each in factors.items()}
    study |= {f"{log}s": [{"file": holding[log]}] for log in _LOGS if holding[log]}
    recording = _agreed([own["recordings"] for own in stated.values()], _OF_RECORDING)
    behaviours = [
        {"file": list(map(str, files)), "name": name, "observations": name}
        | _agreed([stated[path]["behaviours"].get(name, {}) for path in files], _OF_BEHAVIOUR)
        for name, files in sorted(sources.items())
    ]
    undated = sorted({Path(path).name for path in holding["undated"]})
    return Restored(
        list(stated),
        study,
        [{"files": holding["recorded"], "format": "nwb", **recording}] if holding["recorded"] else [],
        behaviours,
        [f"{listing(undated, 3)}: events with no date are read only through a table of sessions."] if undated else [],
    )

"""Every file that a study makes us read. Provenance lists them, a rerun watches them, and Nextflow stages them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.study import Study, Table
from behavgenome.pipeline import plan
from behavgenome.readers import mapping as mappings
from behavgenome.readers import sources


def _existing(names: Iterable[object], base: Path) -> list[str]:
    """Some settings are either a file or a keyword."""
    return sorted({str(name) for name in names if isinstance(name, str | Path) and (base / name).is_file()})


def _merged(study: Study, base: Path) -> Iterator[object]:
    named: list[Table] = [*study.events, *study.phases, *study.behaviours]
    for table in named:
        yield from (*plan.expand(table.file, base), table.mapping)
    for source in study.behaviours:
        mapping = mappings.read(source.mapping, base) if source.mapping else None
        yield sources.with_defaults(source, mapping).observed
        for file in plan.expand(source.file, base):
            yield from (p if file.is_absolute() else p.relative_to(base) for p in sources.companions(base / file))
    yield from (recording.clips for recording in study.recordings)
    yield from (*(ratings.file for ratings in study.ratings), study.animals)


def tables(study: Study, base: Path) -> list[str]:
    """The files that merging reads, from `base`."""
    return _existing(_merged(study, base), base)


def others(study: Study, base: Path) -> list[str]:
    """Those and the files that planning reads, which is all but the trackers' own."""
    planned = (recording.mapping for recording in study.recordings)
    return _existing([*planned, *(zones.file for zones in study.zones), *_merged(study, base)], base)


def videos(study: Study, base: Path) -> list[str]:
    found: set[Path] = set()
    for pattern in (pattern for recording in study.recordings for pattern in recording.videos):
        with suppress(InputError):  # merging notes that they are missing
            found.update(plan.expand([pattern], base))
    return sorted(map(str, found))


def everything(study: Study, base: Path) -> list[str]:
    clips = (name for recording in study.recordings for name in plan.names(recording.files, base))
    return [*others(study, base), *clips, *videos(study, base)]

"""Which of a study's settings may enter the report and the output folder, both of which people send to others.

A setting is private unless it is listed here. Analyses see only what was stored, so one that they need must be listed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from behavgenome.core.errors import quote
from behavgenome.core.names import key
from behavgenome.core.settings import Section
from behavgenome.core.study import Study

IGNORED = "(ignored)"  # stands for the name of an ignored animal or cage
_PERIOD = "from until date_order"
_TABLE = "columns sheet date_order timezone times start fps duration unpaired"

# For each section, the settings that are stored as they are.
SHARED = {
    "": "version name timezone bin_ms max_gap proximity_distance distance_tracks ignored_columns",
    "lights": "on off",
    "recordings": f"{_PERIOD} format times cage animals keep_unnamed unnamed stable_ids allow fps vid_stride "
    "clip_seconds start camera camera_timezone keypoints classes min_confidence frame_size px_per_cm agreement "
    "position_camera moving_speed columns session",
    "events": f"{_TABLE} away done not_done",
    "behaviours": f"{_PERIOD} {_TABLE} name unobserved kind label cage animals observations use_observation_date "
    "window statistic smooth shade",
    "behaviours.gaps": f"{_PERIOD} animal",
    "phases": f"{_PERIOD} {_TABLE} name cage animals",
    "zones": f"{_PERIOD} cage camera attribute groups tags corners sessions",
    "sessions": "sheet date_order length",
    "sessions.rows": "row name animals start fps px_per_cm cage factors",
    "exclude": f"{_PERIOD} cage animals",
    "ratings": "sheet kind raters columns domains scale",
    "analysis": "routine washout pool periods false_alarm_rate",
    "analysis.control_days": _PERIOD,
    "analysis.windows": "during after",
    "analysis.primary": "event measure animal window role",
    "video": "size rate skip_still confidence tracker body head headpiece identity certainty precision recall device "
    "check_days",
}
# Those that can name a file, which are stored without its folders.
FILES = {
    "": "animals",
    "recordings": "files videos mapping clips name_pattern",
    "events": "file mapping",
    "behaviours": "file mapping observed name_pattern",
    "phases": "file mapping",
    "zones": "file image",
    "ratings": "file",
    "video": "model",
    "sessions": "file",
    "sessions.rows": "tracker behaviour events signal video zones",
}
# Under [sessions], each kind of file takes the settings of its own section.
_LIKE = {"tracker": "recordings", "behaviour": "behaviours", "events": "events", "signal": "behaviours"}
for _lists in (SHARED, FILES):
    _lists |= {f"sessions.{kind}": _lists[section] for kind, section in _LIKE.items()}
SHARED |= {f"sessions.{kind}.gaps": SHARED["behaviours.gaps"] for kind in ("behaviour", "signal")}
# Those that are left out on purpose. Only a test reads this, to see that no setting was forgotten.
PRIVATE = {"": "ignored questions", "exclude": "reason"}


def without_folders(path: str) -> str:
    """The last part of a path, with either kind of slash."""
    return PureWindowsPath(path).name or "."


def shown_path(path: str, folders: int = 0) -> str:
    """A path that stays within the study's folder as it is, and any other with only its last `folders`."""
    outside = re.search(r"^([/\\~]|[A-Za-z]\w*:[/\\])|(^|[/\\])\.\.[/\\]", path)
    return "/".join(PureWindowsPath(path).parts[-1 - folders :]) if outside else path


def is_remark(heading: str) -> bool:
    """Whether a column holds free text, which people write for themselves."""
    return bool(re.search(r"(^|[\W_])(note|comment|remark)s?($|[\W_])|^(details|description)$", key(heading)))


def _fields(section: Section, place: str) -> Iterator[tuple[str, str, str, Any]]:
    """Each setting's attribute, its key in the study file, its place in the lists above, and its value."""
    for attribute, field in type(section).model_fields.items():
        name = field.alias or attribute
        yield attribute, name, f"{place}.{name}".lstrip("."), getattr(section, attribute)


def _listed(lists: dict[str, str], setting: str) -> bool:
    section, _, name = setting.rpartition(".")
    return name in lists.get(section, "").split()


def _nameless(value: Any, ignored: set[str]) -> Any:
    """Names of animals or cages, or a table of them, without the ignored ones and without remarks."""
    if isinstance(value, dict):
        kept = (name for name in value if key(name) not in ignored and not is_remark(name))
        return {name: _nameless(value[name], ignored) for name in kept}
    if isinstance(value, list):
        return [_nameless(name, ignored) for name in value]
    return IGNORED if isinstance(value, str) and key(value) in ignored else value


def _bare(value: Any) -> Any:
    if isinstance(value, list):
        return [without_folders(path) for path in value]
    return without_folders(value) if isinstance(value, str) else value


def _shared(value: Any, place: str, ignored: set[str]) -> Any:
    """A section, or a list or table of them."""
    if isinstance(value, list):
        return [_shared(section, place, ignored) for section in value]
    if isinstance(value, dict):
        return {name: _shared(section, place, ignored) for name, section in value.items()}
    if value is None:
        return None
    dumped, found = value.model_dump(mode="json"), {}
    for attribute, name, setting, own in _fields(value, place):
        if setting in SHARED:
            found[name] = _shared(own, setting, ignored)
        elif _listed(FILES, setting):
            found[name] = _bare(dumped[attribute])
        elif _listed(SHARED, setting):
            found[name] = dumped[attribute]
    return found | {name: _nameless(found[name], ignored) for name in found.keys() & {"animal", "animals", "cage"}}


def shared_settings(study: Study) -> dict[str, Any]:
    """The study as it may be sent. It is still a valid study, though its files can no longer be found."""
    return dict(_shared(study, "", {key(name) for name in study.ignored}))


def _without_empty(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {name: _without_empty(value) for name, value in settings.items() if value not in (None, [], {})}
    return [_without_empty(value) for value in settings] if isinstance(settings, list) else settings


def stated_settings(study: Study) -> dict[str, Any]:
    """`shared_settings` for people to read, without those that are empty."""
    return dict(_without_empty(shared_settings(study)))


def _texts(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each text in a study, with the setting that holds it."""
    if isinstance(value, Section):
        for _, _, setting, own in _fields(value, place):
            yield from _texts(own, setting)
    elif isinstance(value, list | tuple | dict):
        for own in value.values() if isinstance(value, dict) else value:
            yield from _texts(own, place)
    elif isinstance(value, str):
        yield place, value


def paths(study: Study) -> set[str]:
    """The files and patterns that the study names."""
    return {text for setting, text in _texts(study) if _listed(FILES, setting)}


def private_texts(study: Study) -> set[str]:
    """What the settings that are not listed say."""
    return {text for setting, text in _texts(study) if not (_listed(SHARED, setting) or _listed(FILES, setting))}


HIDDEN = "(private)"
_ROOT = r"(?<![\w)*%/\\])(?:~\w*|\.\.|[A-Za-z]:|[/\\])?[/\\]"
# A folder's name may hold spaces, so a path ends only at a quote, a file's ending or the end of a clause.
_FOLDER = r"""(?!\s)(?:(?!\.\w{1,7}[\s,:;)]|[.:;]\s|['"](?!\w))[^/\\\n])*[/\\]"""
_FOLDERS = re.compile(f"{_ROOT}(?:{_FOLDER})+|(?<![\\w.])\\.\\./")
_CUT_SHORT = re.compile(rf"""(['"]){_ROOT}(?:(?!\1).)*\.\.\.\1""")  # by `quote`, so that it ends in a folder's name


def _without_known_folders(note: str, files: dict[str, list[str]], base: Path) -> str:
    """`files` has the paths of each file's name, which a note may give as typed, from `base`, or whole."""
    for name in (name for name in files if "." in name and name in note):
        forms = {form for path in files[name] for form in (path, str(base / path))}
        for form in sorted(forms, key=lambda form: (-len(form), form)):
            note = note.replace(form, name)
        note = re.sub(rf"""[^\s'"(]*/(?={re.escape(name)})""", "", note)
    return note


def _pattern(text: str) -> str:
    """A private text in any case and spacing. A short one is found only in quotes, as it could be a count or a word."""
    if len(text) < 2 or (len(text) == 2 and text.isdigit()):
        return f"(?<=['\"]){re.escape(text)}(?=['\"])"
    words = r"[\s_]+".join(map(re.escape, re.split(r"[\s_]+", text)))
    return rf"(?<![^\W_])(?{'i' if len(text) > 2 else '-i'}:{words})(?![^\W_])"


def redacted(
    notes: Iterable[str], base: Path, paths: Iterable[str], private: Collection[str], remarks: Collection[str] = ()
) -> list[str]:
    """The notes with no file's folders, none of the `private` texts, and no quotation of the `remarks`.

    `paths` are the files that they may name, from `base`. Any other path loses its folders if it is absolute or climbs.
    """
    files = defaultdict(list)
    for path in sorted(set(paths)):
        files[without_folders(path)].append(path)
    patterns = [_pattern(text) for text in sorted(filter(None, private), key=lambda text: (-len(text), text))]
    quotations = sorted({quote(text) for text in (*private, *remarks)})

    def clean(note: str) -> str:
        note = _without_known_folders(note, files, base)
        note = _FOLDERS.sub("", _CUT_SHORT.sub(HIDDEN, note))
        for quotation in quotations:
            note = note.replace(quotation, HIDDEN)
        return re.sub("|".join(patterns), HIDDEN, note) if patterns else note

    return list(dict.fromkeys(map(clean, notes)))

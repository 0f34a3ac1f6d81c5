"""The account's notes as they may be sent. Whoever writes a note need not think of this."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from behavgenome.core.errors import quote
from behavgenome.core.privacy import without_folders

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

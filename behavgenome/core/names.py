"""Users' names and labels, made safe for each place that they are written to."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from urllib.parse import quote

from behavgenome.core.errors import SettingError, listing
from behavgenome.core.errors import quote as quoted

_COUNTED = re.compile(r"(\D*?)[-_ ]?(\d{1,9})")
_TRACKERS_WORDS = {"", "track", "tracklet", "individual", "ind", "idv", "animal", "instance", "id"}


def _unaccented(text: str) -> str:
    """Latin letters lose their accents. Other scripts stay, as their marks change the word."""
    if text.isascii():
        return text
    pairs = ((char, unicodedata.normalize("NFKD", char)[0]) for char in unicodedata.normalize("NFC", text))
    return "".join(base if base.isascii() else char for char, base in pairs)


def _plain(text: str) -> str:
    return re.sub(r"\s+", "_", _unaccented(text.strip()))


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """What two spellings of one name share, whatever their case, accents and spacing."""
    return _plain(name).casefold()


def natural(name: str) -> list[str]:
    """A sort key under which track_2 comes before track_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", key(name))]


def are_names(labels: Collection[str]) -> bool:
    """`Ada` and `M104` are names. `track_7` is not, nor are `mouse1` and `mouse2`, which only count the animals."""
    counted = [(match[1].lower(), int(match[2])) for label in labels if (match := _COUNTED.fullmatch(label))]
    words, numbers = {word for word, _ in counted}, sorted(number for _, number in counted)
    if not labels or words & _TRACKERS_WORDS:
        return False
    in_sequence = numbers in (list(range(len(labels))), list(range(1, len(labels) + 1)))
    return not (len(labels) > 1 and len(words) == 1 and in_sequence)


def respellings(names: Iterable[str]) -> dict[str, str]:
    """For each name that has several spellings, the first of them."""
    first: dict[str, str] = {}
    return {name: chosen for name in names if (chosen := first.setdefault(key(name), name)) != name}


def pick(name: str, choices: Iterable[str], what: str) -> str:
    """The choice that `name` spells, or an error that lists the choices."""
    known = {key(choice): choice for choice in sorted(choices, reverse=True)}
    if key(name) not in known:
        raise SettingError(f"there is no {what} {quoted(name)}", f"Use one of: {listing(sorted(known.values()))}")
    return known[key(name)]


def bed_name(label: str) -> str:
    """A label as printable ASCII with no space, no markup for a pop-up and no formula for a spreadsheet."""
    text = quote(_plain(label), safe="!#$'()*+,-./:;=?@[]^{|}")
    if text[:1] in ("=", "+", "-", "@"):
        text = f"%{ord(text[0]):02X}{text[1:]}"
    return text[:255] or "."


def file_name(name: str, allowed: str = "A-Za-z0-9_-") -> str:
    """A name that stays one path component. Where characters are lost, a hash keeps it distinct."""
    plain = _plain(name)
    safe = re.sub(f"[^{allowed}]+|--+|^-|-$", "_", plain)[:80]
    if safe == plain and safe:
        return safe
    return f"{safe.strip('_')}_{hashlib.sha256(key(name).encode()).hexdigest()[:6]}".lstrip("_")


def cell_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text

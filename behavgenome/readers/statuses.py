"""Which rows of a log did not happen, going by words such as "cancelled" in any of its columns."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import polars as pl

from behavgenome.core.errors import quote
from behavgenome.core.names import key
from behavgenome.core.settings import toml_list
from behavgenome.core.tables import Schema, stack
from behavgenome.readers.tabular import pairing
from behavgenome.readers.tabular.sheet import Sheet

# A row is `cancelled`, or has a `problem` that stops the run if the row turns out to matter.
VERDICTS: Schema = {
    **dict.fromkeys(["origin", "problem", "remedy"], pl.String),
    "row": pl.Int64,
    "cancelled": pl.Boolean,
}
Verdict = Literal["done", "cancelled", "unclear"]
# What a column is for. Its heading shows the first four, and the log's reader knows the next two.
Kind = Literal["status", "outcome", "done", "cancelled", "note", "label", "other"]
_EMPTY = "(empty)"  # stands for a blank cell, in messages and in the study's own words

_HEADINGS: dict[Kind, str] = {
    "status": r"((event|task|procedure|booking|job|completion)_)?status",
    "outcome": r"state|outcome|progress|start_stop",
    "done": r"(is_|was_)?(done|completed?|performed|carried_out|happened)",
    "cancelled": r"(is_|was_)?(cancell?ed|skipped|postponed|not_done)",
}
# Words, by what they say of a row. How far each is trusted depends on its column.
_CANCELLED = (
    r"cancell?(ed|ation)?|called off|postponed|(did not|didn t|never) (happen(ed)?|take place)|entered in error"
    r"|annulee?|abgesagt|storniert|cancelad[oa]"
)
_NOT_DONE = r"not (yet )?(done|performed|carried out)|skipped"
_SKIPPED = rf"{_NOT_DONE}|missed|omitted|no show"  # in a note, what was missed may be the vein
_NEEDLESS = r"not (given|needed|required|started)|skip|deferred|void(ed)?|deleted"
_PLANNED = r"planned|scheduled|pending|to ?do|to be done|booked|upcoming|due|proposed|requested"
_DOUBTFUL = r"aborted|abandoned|failed|partial(ly)?( done)?|incomplete|not completed?|rescheduled|on hold|tb[cd]|maybe"
_DONE = r"done|completed?|performed|carried out|finished|given|administered|ok|ongoing|in progress|started|closed"
_YES, _NO = r"y(es)?|x|true|1|[✓✔☑✅]", r"no?|false|0"
# What stands between a status and the reason for it.
_REASON = re.compile(r"[,;:.(\[\u2013\u2014]| - | (because|due to|by|as|until|owing to) ")


class Words(NamedTuple):
    """What the study says of a log's own words, which wins over ours."""

    done: Collection[str] = ()
    not_done: Collection[str] = ()
    ignored_columns: Collection[str] = ()
    settable: bool = False  # only [[events]] has the keys done and not_done


def _plain(text: str) -> str:
    return re.sub(r"[_\-'\u2019!*?\s]+", " ", key(text)).strip()


def _gist(cell: str) -> str:
    """A cell without the reason that may follow its first words: 'Cancelled (vet ill)' is 'cancelled'."""
    return _plain(_REASON.split(cell.lower().lstrip("(["))[0].rstrip(")]"))


def _is(gist: str, *patterns: str) -> bool:
    return any(re.fullmatch(pattern, gist) for pattern in patterns)


def _in_status(gist: str, kind: Kind) -> Verdict | None:
    if _is(gist, _CANCELLED, _SKIPPED, _NEEDLESS, _PLANNED) or (kind != "outcome" and _is(gist, _NO)):
        return "cancelled"
    if _is(gist, _DONE, _YES):
        return "done"
    return "unclear" if kind == "status" or _is(gist, _DOUBTFUL) else None


def _in_cancelled(gist: str) -> Verdict | None:
    """Under a heading such as Cancelled, a tick means that the event did not happen."""
    if _is(gist, _NO, ""):
        return None
    return "cancelled" if _is(gist, _YES, _CANCELLED, _SKIPPED) else "unclear"


def _in_label(cell: str) -> Verdict | None:
    """'Sedation (cancelled)' and 'Cancelled: sedation' did not happen. 'Skipped meal' is an event."""
    parts = [_plain(part) for part in re.split(r"[,;:()\[\]\u2013\u2014]| - ", cell)]
    return "cancelled" if any(_is(part, _CANCELLED, _NOT_DONE) for part in parts) else None


def _verdict(cell: str, kind: Kind, only_statuses: bool) -> Verdict | None:
    """`only_statuses` says that the column holds nothing but words such as planned and done."""
    gist = _gist(cell)
    if kind == "cancelled":
        return _in_cancelled(gist)
    if kind in ("status", "outcome", "done") and (found := _in_status(gist, kind)):
        return found
    if kind == "label":
        return _in_label(cell)
    if _is(gist, _CANCELLED) or (kind == "note" and _is(gist, _NOT_DONE)):
        return "cancelled"
    # "Not done" under Blood sample may be about the sample alone, and "planned" may stand against "emergency".
    if _is(gist, _SKIPPED) or (_is(gist, _PLANNED) and (only_statuses or kind == "note")):
        return "unclear"
    return "unclear" if re.search(rf"\b({_CANCELLED})\b(?! from)", _plain(cell)) else None


def _verdicts(cells: pl.Series, kind: Kind, words: Words) -> dict[str, Verdict]:
    """The verdict on each distinct cell that has one."""
    filled = [cell for cell in cells.unique() if cell != _EMPTY]
    only_statuses = all(_is(_gist(cell), _CANCELLED, _SKIPPED, _PLANNED, _DONE) for cell in filled)
    found = {cell: _verdict(cell, kind, only_statuses) for cell in filled}
    if kind == "done" and filled and all(_is(_gist(cell), _YES) for cell in filled):
        found[_EMPTY] = "unclear"  # a box with no tick
    own: dict[str, Verdict] = {_plain(word): "done" for word in words.done}
    own |= {_plain(word): "cancelled" for word in words.not_done}
    if own:
        found = {cell: own.get(_plain(cell)) or own.get(_gist(cell)) or ours for cell, ours in found.items()}
    return {cell: verdict for cell, verdict in found.items() if verdict}


def _remedy(cell: str, title: str, words: Words) -> str:
    if not words.settable:
        return "Write done or cancelled there"
    word = toml_list(cell)
    return (
        f"Under [[events]], add done = {word} if it did, or not_done = {word} if it did not. If the column never "
        f"says that, add ignored_columns = {toml_list(title)} at the top of the study file"
    )


def _kind(sheet: Sheet, at: int, roles: dict[int, str], cells: pl.Series) -> Kind:
    if roles.get(at) == "label":
        return "label"
    if pairing.is_marked(cells):
        return "other"
    named = (kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, sheet.names[at]))
    return next(named, "note" if roles.get(at) == "note" else "other")


def _settled(found: list[tuple[int, Verdict, str, str]], confirmed: set[int], words: Words) -> pl.DataFrame:
    """One verdict for each row. A status of done settles a doubt elsewhere, and casts doubt on a "cancelled"."""
    rows: dict[int, tuple[int, bool, str | None, str | None]] = {}
    for row, verdict, cell, title in found:
        if verdict == "cancelled" and row not in confirmed:
            rows[row] = row, True, None, None
        elif verdict == "cancelled" or row not in confirmed:
            problem = f"{quote(title)} is {quote(cell)}, so it is not clear whether this happened"
            rows.setdefault(row, (row, False, problem, _remedy(cell, title, words)))
    schema = {name: VERDICTS[name] for name in ("row", "cancelled", "problem", "remedy")}
    return pl.DataFrame(list(rows.values()), schema, orient="row")


def read(sheet: Sheet, roles: dict[int, str], words: Words) -> tuple[pl.DataFrame, set[str]]:
    """The `VERDICTS` on the rows that did not happen or may not have, and the headings of the columns of statuses.

    `roles` says what the log's reader takes each column for.
    """
    ignored = set(map(key, words.ignored_columns))
    places = {
        str(at): at
        for at, title in enumerate(sheet.header)
        if roles.get(at) in (None, "status", "note", "label") and key(title) not in ignored
    }
    everything = {str(at): at for at in range(len(sheet.header))}
    table = replace(sheet, used=set()).read(everything)  # a copy, as looking for these words is not using a column
    found, titles, confirmed = [], set(), set()
    for name, at in places.items():
        title, cells = sheet.header[at] or f"column {at + 1}", table[name].fill_null(_EMPTY)
        kind = _kind(sheet, at, roles, table[name])
        verdicts = _verdicts(cells, kind, words)
        rows = pl.DataFrame({"row": table["row"], "cell": cells}).filter(cells.is_in(list(verdicts))).rows()
        found += [(row, verdicts[cell], cell, title) for row, cell in rows if verdicts[cell] != "done"]
        if kind in _HEADINGS:
            confirmed |= {row for row, cell in rows if verdicts[cell] == "done"}
        if verdicts and (kind in _HEADINGS or "cancelled" in verdicts.values()):
            titles.add(title)
    return stack([_settled(found, confirmed, words).with_columns(origin=pl.lit(sheet.origin))], VERDICTS), titles

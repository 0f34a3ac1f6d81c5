"""Results in plain sentences, each with its size and its uncertainty."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from behavgenome.core.errors import counted, listing
from behavgenome.core.tables import OTHER, split
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._data.signals import SHARE
from behavgenome.stats._inference.inference import CHANGED, HIGHER, LOWER, POSSIBLE, TOO_LITTLE, UNCLEAR

Row = Mapping[str, Any]
FOUND = (HIGHER, LOWER, CHANGED)
_MOST_LABELS = 20  # past this, those with no finding share a line
_CONTRASTS = ("change", "groups", "light", "phases")
_WHEN = {"during": "during", "after": "in the hours after", "next_day": "on the day after", "day": "on the day of"}
_DOING = {
    "visible": "in view",
    "moving": "moving",
    "fast": "moving fast",
    "proximity": "near another animal",
    "contact": "near another animal",
    f"location:{OTHER}": "outside the zones",
}
_KINDS = {"location": "at the {}", "tag": "in {} zones", "behaviour": "on {}"}
_OF = {"scans": "share of visible scans with {}", "bouts": "rate of {} bouts", "amount": "amount of {}", "level": "{}"}


def number(value: float, unit: str = "") -> str:
    """Two or three digits, and a share as a percentage."""
    value = value * 100 if unit == SHARE else value
    text = f"{value:,.0f}" if abs(value) >= 9.95 else f"{value:.1f}" if abs(value) >= 0.995 else f"{value:#.2g}"
    text = "0" if abs(value) < 1e-9 else text
    return f"{text}%" if unit == SHARE else f"{text} {unit}".strip()


def _times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 2 else number(ratio)


def chance(value: float, name: str = "q") -> str:
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {value:.2g}"


def printable(line: str) -> str:
    """Users' names may hold characters that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in line)


def ranked(table: pl.DataFrame) -> pl.DataFrame:
    """The tests of `overlap`, with the primary ones first, and then the clearest and largest."""
    both = pl.col("observed").abs() + pl.col("expected").abs()
    # Doubling a rare zone matters less than doubling a common one.
    size = pl.col("difference").abs() / pl.when(pl.col("unit") == SHARE).then(both.sqrt()).otherwise(2 * both)
    found = pl.col("verdict").is_in(FOUND)
    order = (~pl.col("primary"), ~found, pl.when(found).then(0).otherwise("p"), -size.fill_nan(0))
    return table.drop_nulls("p").sort(order, maintain_order=True)


def clear(table: pl.DataFrame) -> pl.DataFrame:
    """The `ranked` tests that are primary or have a finding."""
    return ranked(table).filter(pl.col("primary") | pl.col("verdict").is_in(FOUND))


def labels(table: pl.DataFrame) -> list[str]:
    """The event labels with a `clear` test, then those tested over several events, then the rest, commonest first."""
    tested = (pl.col("p").is_not_null() & (pl.col("n_events") > 1)).any()
    sizes = table.group_by("event").agg(pl.col("primary").any(), tested, pl.col("n_events").max()).sort("event")
    rest = sizes.sort("primary", "p", "n_events", descending=True, nulls_last=True, maintain_order=True)
    return list(dict.fromkeys([*clear(table)["event"], *rest["event"]]))


def _when(row: Row) -> str:
    event = row["event"] if row["role"] == "subject" else f"a cage mate's {row['event']}"
    return f"{_WHEN[row['window']]} {event}"


def _who(row: Row) -> str:
    return "The animals together" if row["animal"] == ALL else str(row["animal"])


def _claim(row: Row) -> str:
    kind, _, label = row["measure"].partition(":")
    label, who = label.replace("_", " "), _who(row)
    doing = _DOING.get(row["measure"]) or _KINDS.get(kind, "").format(label)
    if doing:
        length = f"{_times(row['ratio'])} times as long" if row["ratio"] is not None else "time"
        return f"{who} spent {length} {doing}"
    what = _OF.get(kind, f"{kind.replace('_', ' ')} {{}}").format(label).strip()
    size = (
        f"{_times(row['ratio'])} times the usual" if row["ratio"] is not None else number(row["observed"], row["unit"])
    )
    return f"For {'the animals together' if row['animal'] == ALL else who}, the {what} was {size}"


def _difference(row: Row) -> Iterator[str]:
    if row["low"] is not None and row["high"] is not None:
        scale, unit = (100, "percentage points") if row["unit"] == SHARE else (1, row["unit"])
        yield f"95% interval of the difference {number(row['low'] * scale)} to {number(row['high'] * scale, unit)}"


def _interval(row: Row) -> str:
    if row["ratio"] is not None and row["ratio_low"] is not None:
        high = f"to {_times(row['ratio_high'])} times" if row["ratio_high"] is not None else "times or more"
        return f"95% interval {_times(row['ratio_low'])} {high}"
    return next(_difference(row), "too few days for an interval")


def _caveats(row: Row) -> str:
    parts = {"Other possible causes": row["confounds"], "Not counted": row["note"]}
    return "".join(f" {title}: {text}." for title, text in parts.items() if text)


def sentence(row: Row) -> str:
    """One tested row of `overlap`."""
    values = f"{number(row['observed'], row['unit'])} against {number(row['expected'], row['unit'])} on control days"
    parts = [_interval(row), values, counted(row["n_events"], "event"), chance(row["q"])]
    caution = {
        POSSIBLE: " This could be chance, given the number of questions asked.",
        UNCLEAR: " This could be chance.",
        TOO_LITTLE: " There are too few events and days to tell this from chance.",
    }
    return f"{_claim(row)} {_when(row)} ({'; '.join(parts)}).{caution.get(row['verdict'], '')}{_caveats(row)}"


def _nothing_found(event: str, rows: pl.DataFrame) -> str:
    tested = rows.drop_nulls("p")
    if tested.is_empty():
        reasons = rows["note"].drop_nulls().value_counts(sort=False).sort(-pl.col("count").cast(pl.Int64), "note")
        return f"The event {event} could not be tested: {reasons['note'][0]}."
    events = counted(int(tested["n_events"].sort()[-1]), "event")
    if (tested["verdict"] == TOO_LITTLE).all():
        return (
            f"There is too little data on {event} ({events}): even the strongest effect could not reach p = 0.05. "
            "Look at each single event against the usual range."
        )
    low, high = tested.select(pl.col("ratio_low", "ratio_high").median()).row(0)
    room = (
        f" A typical interval runs from {_times(low)} to {_times(high)} times the usual value."
        if low is not None and high is not None
        else ""
    )
    return f"No effect of {event} stands out from chance ({events}). That does not show that there is none.{room}"


def _of_event(event: str, rows: pl.DataFrame, most: int) -> Iterator[str]:
    found = pl.col("verdict").is_in(FOUND)
    # Where an animal shows it alone, the pooled row would only say it again.
    alone = (found & (pl.col("animal") != ALL)).any().over("role", "window", "measure")
    worth = clear(rows).remove(alone & (pl.col("animal") == ALL))
    shown = worth.head(max(most, int(worth["primary"].sum())))
    yield from map(sentence, shown.iter_rows(named=True))
    if len(worth) > len(shown):
        yield f"The table has {counted(len(worth) - len(shown), 'more finding')} on {event}."
    if rows.filter(found).is_empty():
        yield _nothing_found(event, rows)


def overlap(table: pl.DataFrame, most: int = 5) -> dict[str, list[str]]:
    """Under a heading for each event label: its primary questions, up to `most` findings, or why there are none."""
    order, rows = labels(table), split(table, "event")
    shown = order[: max(_MOST_LABELS, clear(table)["event"].n_unique())]
    parts = {f"Event: {label}": list(_of_event(label, rows[label], most)) for label in shown}
    if rest := len(order) - len(shown):
        parts["Other events"] = [
            f"The table has {counted(rest, 'more label')}, with no finding. That does not show that there is no "
            "effect. Labels that mean the same can be tested as one, with pool under [analysis]."
        ]
    return parts


def _comparison(row: Row, values: pl.DataFrame) -> str:
    unit, contrast = row["unit"], row["contrast"]
    where = [f"{name} {row[name]}" for name in ("group", "phase") if row[name] not in (None, ALL)]
    where += [f"in the {row['light']}"] * (row["light"] not in (None, ALL))
    what = f"The change in {row['measure']}" if contrast == "change" else row["measure"]
    sides = f"{number(row['mean_b'], unit)} for {row['b']} against {number(row['mean_a'], unit)} for {row['a']}"
    count = (
        f"{row['n_b']} and {row['n_a']}"
        if row["higher_in_b"] is None
        else f"higher in {row['higher_in_b']} of {row['n_a']}"
    )
    parts = [*_difference(row), f"{count} {row['units']}", chance(row["q"])]
    text = f"{', '.join([what, *where])}: {sides} ({'; '.join(parts)})."
    dark, whole = (values.filter(measure=row["measure"], phase=ALL, light=at)["total"].sum() for at in ("dark", ALL))
    if contrast == "light" and not where and whole:
        text += f" The dark holds {float(dark) / float(whole):.0%} of the total."
    return text


def tally(table: pl.DataFrame) -> str:
    """What came of a table's tests."""
    tested = table.drop_nulls("p")
    if tested.is_empty():
        return f"Nothing could be tested: {listing(table['note'].drop_nulls().unique(maintain_order=True), 2)}."
    found, weak = (len(tested.filter(pl.col("verdict").is_in(words))) for words in (FOUND, [TOO_LITTLE]))
    text = f"Of {counted(len(tested), 'test')}, {found:,} {'stands' if found == 1 else 'stand'} out from chance"
    text += f", and {weak:,} had too little data to do so" * bool(weak)
    return f"{text}." + " That does not show that there is no difference." * (not found)


def compare(table: pl.DataFrame, values: pl.DataFrame, most: int = 8) -> list[str]:
    """The clearest finding of each measure and contrast. The contrasts take turns."""
    parts = pl.sum_horizontal((pl.col(name) != ALL).fill_null(False) for name in ("light", "group", "phase"))
    strength = pl.col("difference").abs() / (pl.col("high") - pl.col("low"))
    found = table.filter(pl.col("verdict").is_in(FOUND)).sort(parts, -strength, maintain_order=True, nulls_last=True)
    best = found.unique(["measure", "contrast"], keep="first", maintain_order=True)
    turns = (pl.int_range(pl.len()).over("contrast"), pl.col("contrast").cast(pl.Enum(_CONTRASTS)))
    return [tally(table), *(_comparison(row, values) for row in best.sort(turns).head(most).iter_rows(named=True))]


def space_use(days: pl.DataFrame, tests: pl.DataFrame, most: int = 5) -> list[str]:
    judged = days.drop_nulls("alarm_p")
    lines = ["No day could be checked for being unusual: that takes 8 earlier days."]
    if len(judged):
        unusual, rate = judged.filter("unusual").sort("alarm_p", maintain_order=True), judged["alarm_rate"][0]
        lines = [
            f"Of {counted(len(judged), 'animal-day')} checked, {len(unusual):,} used the cage unusually. "
            f"Chance alone flags up to {rate * 100:g}%, or about {rate * len(judged):.0f}."
        ]
        for row in unusual.head(most).iter_rows(named=True):
            lines.append(f"{row['animal']} on {row['day']} ({row['events'] or 'no event'}): {row['zones']}.")
    for row in tests.filter(verdict=CHANGED).sort("p", maintain_order=True).head(most).iter_rows(named=True):
        about = f"{counted(row['n_events'], 'event')}; {chance(row['q'])}"
        lines.append(
            f"{row['animal']} used the cage differently {_when(row)}: {row['zones']} ({about}).{_caveats(row)}"
        )
    return lines + [f"Event days: {tally(tests)}"] * bool(len(tests))

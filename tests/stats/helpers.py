"""Small studies whose results can be worked out by hand."""

import io
import subprocess
from datetime import date, timedelta

import pandas as pd

import behavgenome
from tests.helpers import table, write

MONDAY = date(2022, 5, 2)
MAPPING = "".join(
    f"behavioral_file:{column} > pergola:{term}\n"
    for column, term in {"start": "start", "end": "end", "who": "track", "what": "data_types"}.items()
)


def at(day, clock="", first=MONDAY):
    return f"{first + timedelta(day)} {clock}".strip()


def pacing(days, minutes, animal="A", hour=9, first=MONDAY):
    """A bout from the hour on each day, as long as `minutes(day)` says."""
    return [
        (at(day, f"{hour:02d}:00", first), at(day, f"{hour:02d}:{minutes(day):02d}", first), animal, "pacing")
        for day in range(days)
        if minutes(day)
    ]


def hour_long(days, label="vet", animal="A", hour=9, first=MONDAY):
    return [(at(d, f"{hour:02d}:00", first), at(d, f"{hour + 1:02d}:00", first), label, animal) for d in days]


def coded(bouts, events=(), days=28, rest="", top="", source="", log="", first=MONDAY, timezone="UTC"):
    """Run a study of bouts that were observed for `days` on end, into out/."""
    table("bouts.csv", "start,end,who,what", bouts)
    write("map.txt", MAPPING)
    source = source or f'observed = "continuous"\nfrom = "{first}"\nuntil = "{at(days - 1, first=first)}"'
    text = f'timezone = "{timezone}"\n{top}\n[[behaviours]]\nfile = "bouts.csv"\nmapping = "map.txt"\n{source}\n'
    if events:
        table("log.csv", "start,end,event,animal", events)
        text += f'[[events]]\nfile = "log.csv"\n{log}\n'
    behavgenome.tracks(write("study.toml", text + rest), "out")


def one(frame, **wanted):
    """The only row with these values."""
    (row,) = frame[(frame[list(wanted)] == pd.Series(wanted)).all(axis=1)].itertuples(index=False)
    return row


def r(script):
    """The table that an R script prints with out()."""
    start = "suppressMessages({library(psych); library(emmeans)}); out <- function(x) write.csv(x, stdout())\n"
    done = subprocess.run(["Rscript", "-"], input=start + script, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), index_col=0)

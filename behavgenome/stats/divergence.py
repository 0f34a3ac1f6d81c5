"""How far each day's use of the zones is from the usual one."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from behavgenome.core.intervals import Ints
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.stats.observations import Names, Observations, TooLittle
from behavgenome.stats.schedule import Schedule
from behavgenome.stats.signals import Bools, Floats, divide

PSEUDOCOUNT = 1.0  # seconds in each zone
LEAST_VISIBLE = 60.0  # seconds, for a divergence to mean anything


def shares(seconds: Floats) -> Floats:
    padded = seconds + PSEUDOCOUNT
    return padded / padded.sum(axis=-1, keepdims=True)


def kl(seconds: Floats, usual: Floats) -> Floats:
    """The Kullback-Leibler divergence, in bits, between times in zones on the last axis."""
    p = shares(seconds)
    return np.maximum((p * np.log2(p / shares(usual))).sum(axis=-1), 0)


def explained(zones: Sequence[str], seconds: Floats, usual: Floats) -> str:
    """The zones that hold most of a difference."""
    p, q = seconds / seconds.sum(), usual / usual.sum()
    parts = (np.sqrt(p) - np.sqrt(q)) ** 2
    largest = [at for at in np.argsort(-parts, kind="stable")[:3] if parts[at] >= 0.15 * parts.max()]
    return "; ".join(f"{zones[at]} {p[at]:.0%} (usually {q[at]:.0%})" for at in largest)


class Usage:
    """One animal's seconds in each zone, by day and clock hour, under each day's main set-up."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.days, measures = schedule, schedule.days, schedule.animal.locations
        self.zones, watch = [m.name.partition(":")[2] for m in measures], measures[0].basis.watch
        self.setup = watch.setup_of(self.days.whole)
        hours = watch.under(self.days.bins(HOUR), self.setup.repeat(24))
        self.recorded = hours.sum(watch.time).reshape(-1, 24) / SECOND
        self.seconds = np.stack([hours.sum(m.signal).reshape(-1, 24) for m in measures], axis=-1) / SECOND
        self.visible = self.seconds.sum(axis=(1, 2))
        self.control = schedule.control & (self.visible >= LEAST_VISIBLE)
        self.every = np.arange(len(self.days))

    def alike(self, days: Ints, usual: Bools) -> Bools:
        """For each of these days, the other `usual` days on which the same cameras ran."""
        return usual & (self.setup == self.setup[days, None]) & (self.every != days[:, None])

    def against(self, days: Ints, pools: Bools) -> tuple[Floats, Floats]:
        """Seconds by hour and zone on each day, and those that its pool of days had in the same recorded hours."""
        recorded = pools @ self.recorded
        pooled = (pools @ self.seconds.reshape(len(self.days), -1)).reshape(len(days), 24, -1)
        usual = np.nan_to_num(pooled * divide(self.recorded[days], recorded)[..., None])
        return self.seconds[days] * (recorded > 0)[..., None], usual

    def divergence(self, hourly: bool = False) -> Floats:
        seconds, usual = self.against(self.every, self.alike(self.every, self.control))
        seconds, usual = (seconds, usual) if hourly else (seconds.sum(axis=1), usual.sum(axis=1))
        enough = (seconds.sum(axis=-1) >= LEAST_VISIBLE) & (usual.sum(axis=-1) > 0)
        return np.where(enough, kl(seconds, usual), np.nan)

    def hourly(self) -> pl.DataFrame:
        day, hour = np.indices(self.recorded.shape).reshape(2, -1)
        return pl.DataFrame({"day": self.days.names.gather(day), "hour": hour}).with_columns(
            recorded_s=self.recorded.ravel(),
            visible_s=self.seconds.sum(axis=2).ravel(),
            kl=self.divergence(hourly=True).ravel(),
            control=self.control[day],
        )

    def shares(self, hourly: bool) -> pl.DataFrame:
        seconds = self.seconds if hourly else self.seconds.sum(axis=1, keepdims=True)
        day, hour, zone = np.indices(seconds.shape).reshape(3, -1)
        visible = seconds.sum(axis=2)[day, hour]
        table = {"day": self.days.names.gather(day), "hour": hour, "location": pl.Series(self.zones).gather(zone)}
        found = pl.DataFrame(table).with_columns(seconds=seconds.ravel(), visible_s=visible)
        found = found.with_columns(share=divide(seconds.ravel(), visible)).filter(visible > 0)
        return found if hourly else found.drop("hour")


def usages(study: Observations, animals: Names = None) -> list[Usage]:
    chosen = study.choose_animals(animals)
    if not (found := [Usage(Schedule(study, animal)) for animal in chosen if animal.locations]):
        raise TooLittle("no animal was seen in a zone", "Give the study a zone map under [[zones]]")
    return found

"""How far each day's use of the zones is from the usual one, and which days raise an alarm."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from behavgenome.core.errors import counted
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Flags, Floats
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.core.totals import divide
from behavgenome.stats._data.observations import Names, Observations, TooLittle
from behavgenome.stats._inference.control_days import EventCalendar
from behavgenome.stats._inference.matching import NEAREST

PSEUDOCOUNT = 1.0  # seconds in each zone
LEAST_VISIBLE = 60.0  # seconds, for a divergence to mean anything
_FEWEST_DAYS, _FEWEST_SCORES, _SCORES = 3, 5, 40
_LONGEST_LAG = 5  # days, after which a day has forgotten the last usual one
_RECOVERY = 30  # days that are searched after an event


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

    def __init__(self, calendar: EventCalendar) -> None:
        self.calendar, self.days, measures = calendar, calendar.days, calendar.animal.locations
        self.zones, watch = [m.name.partition(":")[2] for m in measures], measures[0].basis.watch
        self.setup = watch.setup_of(self.days.whole)
        hours = watch.under(self.days.bins(HOUR), self.setup.repeat(24))
        self.recorded = hours.sum(watch.time).reshape(-1, 24) / SECOND
        self.seconds = np.stack([hours.sum(m.signal).reshape(-1, 24) for m in measures], axis=-1) / SECOND
        self.visible = self.seconds.sum(axis=(1, 2))
        self.control = calendar.control & (self.visible >= LEAST_VISIBLE)
        self.every = np.arange(len(self.days))

    def alike(self, days: Ints, usual: Flags) -> Flags:
        """For each of these days, the other `usual` days on which the same cameras ran."""
        return usual & (self.setup == self.setup[days, None]) & (self.every != days[:, None])

    def against(self, days: Ints, pools: Flags) -> tuple[Floats, Floats]:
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


def usages(observations: Observations, animals: Names = None) -> list[Usage]:
    chosen = observations.choose_animals(animals)
    if not (found := [Usage(EventCalendar(observations, animal)) for animal in chosen if animal.locations]):
        raise TooLittle("no animal was seen in a zone", "Give the study a zone map under [[zones]]")
    return found


class _Baseline:
    """Each day's score against the `usual` days before it."""

    def __init__(self, usage: Usage, usual: Flags) -> None:
        self.usage, self.usual = usage, usual
        self.scores, self.seconds, self.expected = self._scored(usage.every, usage.every)
        self._lagged = {0: self.scores}

    def _scored(self, days: Ints, since: Ints) -> tuple[Floats, Floats, Floats]:
        """Days against the last usual ones before `since`: a score, their seconds and the usual ones.

        A thin day diverges by chance, so its score is scaled down. The cube root makes scores nearly normal.
        """
        usage = self.usage
        pools = usage.alike(days, self.usual) & (usage.every < since[:, None])
        pools &= np.cumsum(pools[:, ::-1], axis=1)[:, ::-1] <= NEAREST
        count = pools.sum(axis=1)
        seconds, expected = (part.sum(axis=1) for part in usage.against(days, pools))
        visible = seconds.sum(axis=1)
        fullness = np.minimum(divide(visible * count, pools @ usage.visible), 1)
        enough = (count >= _FEWEST_DAYS) & (visible >= LEAST_VISIBLE) & (expected.sum(axis=1) > 0)
        scores = np.cbrt(kl(seconds, expected) * fullness * count / (count + 1))
        return np.where(enough, scores, np.nan), seconds, expected

    def _past(self, day: int, since: int) -> Floats:
        """The scores of the usual days before `since`, each judged from as far off as `day` is, where that can be."""
        usage = self.usage
        earlier = np.flatnonzero(self.usual[:since] & (usage.setup[:since] == usage.setup[day]))
        for lag in reversed(range(min(day - earlier.max(initial=0), _LONGEST_LAG))):
            if lag not in self._lagged:
                self._lagged[lag] = self._scored(usage.every, usage.every - lag)[0]
            past = self._lagged[lag][earlier]
            if np.isfinite(past).sum() >= _FEWEST_SCORES:
                return past[np.isfinite(past)][-_SCORES:]
        return np.empty(0)

    def surprise(self, score: float, day: int, since: int) -> float:
        """The chance of such a score on an ordinary day. Past scores that follow each other count as fewer."""
        from scipy.special import stdtr

        if np.isnan(score) or not len(past := self._past(day, since)):
            return np.nan
        apart, count = past - past.mean(), len(past)
        squares = max(apart @ apart, 1e-4 * count)
        follows = np.clip(apart[1:] @ apart[:-1] / squares + 2 / count, 0, 0.9)
        worth = max(count * (1 - follows) / (1 + follows), 3)
        spread = np.sqrt(squares / count * (worth + 1) / (worth - 1))
        return float(stdtr(worth - 1, (past.mean() - score) / spread))

    def until_ordinary(self, days: Ints, since: int, rate: float) -> Floats:
        """Each day's p by the days before `since`, up to the first ordinary day after the first."""
        found: list[float] = []
        for day, score in zip(days, self._scored(days, np.full(len(days), since))[0], strict=True):
            found.append(self.surprise(score, day, since))
            if len(found) > 1 and found[-1] > rate:
                break
        return np.array(found)


class Alarms:
    """The baseline is the earlier control days or, while those are too few, all earlier days."""

    def __init__(self, usage: Usage, rate: float) -> None:
        self.usage, self.rate = usage, rate
        self._baselines = [_Baseline(usage, usage.control), _Baseline(usage, usage.visible >= LEAST_VISIBLE)]
        strict, loose = (
            np.array([baseline.surprise(score, day, day) for day, score in enumerate(baseline.scores)])
            for baseline in self._baselines
        )
        self._loose = np.isnan(strict)
        self.p = np.where(self._loose, loose, strict)

    def zones(self, day: int) -> str | None:
        """What explains a day's alarm, if it has one."""
        baseline = self._baselines[int(self._loose[day])]
        flagged = self.p[day] <= self.rate
        return explained(self.usage.zones, baseline.seconds[day], baseline.expected[day]) if flagged else None

    def recovery(self, first: int, last: int) -> tuple[int | None, str | None]:
        """Days from an event's last day to the first ordinary one, judged by the days before the event."""
        days = np.arange(last, min(last + _RECOVERY + 1, len(self.p)))
        tries = (baseline.until_ordinary(days, first, self.rate) for baseline in self._baselines)
        if (p := next((p for p in tries if np.isfinite(p).any()), None)) is None:
            return None, "too few days before it, or no time in view after it"
        ordinary = np.flatnonzero(p[1:] > self.rate) + 1
        if p[0] > self.rate and not (p[1:2] <= self.rate).any():
            return 0, None
        if not len(ordinary):
            return None, f"still unusual after {counted(np.flatnonzero(np.isfinite(p))[-1], 'day')}"
        back = int(ordinary[0])
        others = [
            cause for cause, spoilt in self.usage.calendar.spoilt.items() if (spoilt[days[1:back]] > spoilt[last]).any()
        ]
        notes = ["at most, since a day could not be judged"] if np.isnan(p[:back]).any() else []
        return back, "; ".join([*notes, *(f"{cause} came in between" for cause in others)]) or None

"""Unusual days, judged by earlier days alone, so that adding days never changes an old alarm."""

import numpy as np

from behavgenome.core.errors import counted
from behavgenome.core.intervals import Ints
from behavgenome.stats.divergence import LEAST_VISIBLE, Usage, explained, kl
from behavgenome.stats.matching import NEAREST
from behavgenome.stats.signals import Bools, Floats, divide

_FEWEST_DAYS, _FEWEST_SCORES, _SCORES = 3, 5, 40
_LONGEST_LAG = 5  # days, after which a day has forgotten the last usual one
_RECOVERY = 30  # days that are searched after an event


class _Baseline:
    """Each day's score against the `usual` days before it."""

    def __init__(self, usage: Usage, usual: Bools) -> None:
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
            cause for cause, spoilt in self.usage.schedule.spoilt.items() if (spoilt[days[1:back]] > spoilt[last]).any()
        ]
        notes = ["at most, since a day could not be judged"] * bool(np.isnan(p[:back]).any())
        return back, "; ".join([*notes, *(f"{cause} came in between" for cause in others)]) or None

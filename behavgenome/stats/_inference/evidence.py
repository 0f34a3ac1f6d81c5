"""What the measures were in events' windows and on the days beside them, for one animal or several."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from behavgenome.core.errors import counted
from behavgenome.core.tables import Floats
from behavgenome.core.totals import divide
from behavgenome.stats._data.measure import Measure, ObservedTime
from behavgenome.stats._inference import block_null
from behavgenome.stats._inference.control_days import Cause, EventCalendar
from behavgenome.stats._inference.matching import DURING, FEWEST_CONTROLS, NEXT_DAY, Matching

DAILY = "it happens at the same time every day, so it cannot be told from the daily rhythm"
CONSTANT = "the measure never varies at these times"
WITH_ANOTHER = "came with another"  # why an event was left out, as the column `note` spells it
_ENOUGH_ALONE = 3
Columns = dict[str, Any]


@dataclass
class Evidence:
    """One animal's events in one window, for the measures that share a basis."""

    match: Matching
    measures: Sequence[Measure]

    def __post_init__(self) -> None:
        match, self.scale = self.match, np.array([measure.scale for measure in self.measures])
        self.signals = [self.measures[0].basis.signal, *(measure.signal for measure in self.measures)]
        layers = match.sums(self.signals)
        self.basis, self.sums = layers[..., 0], layers[..., 1:] * self.scale
        self.controls = match.controls(self.basis > 0)
        self.seen = self.basis[:, match.middle] > 0
        self.matched = self.seen & (self.controls.sum(axis=1) >= FEWEST_CONTROLS)
        # An event on the day of another would take on that one's effect, so it counts only if few came alone.
        alone = self.matched & np.array([not others for others in match.shared])
        self.used = alone if alone.sum() >= min(_ENOUGH_ALONE, self.matched.sum() / 2) else self.matched
        self.own_basis, self.own_sums = self.basis[:, match.middle], self.sums[:, match.middle]
        pooled = (self.controls[:, None] @ self.sums)[:, 0], (self.controls * self.basis).sum(axis=1)[:, None]
        self.expected = np.where(self.matched[:, None], divide(*pooled), np.nan)

    @cached_property
    def scored(self) -> tuple[Floats, Floats]:
        """Scores of the events that are used: of each measure, then of the basis and each measure inside events."""
        inside = self.match.sums(self.signals, inside=True)[self.used] * np.append(1, self.scale)
        usable = (self.match.comparable & (self.basis > 0))[self.used]
        return block_null.scores(np.concatenate([self.sums[self.used], inside], axis=-1), self.basis[self.used], usable)

    @cached_property
    def rates(self) -> Floats:
        return divide(self.sums, self.basis[..., None])

    @cached_property
    def extremes(self) -> Floats:
        """Each measure's least and greatest value on any day that the test uses."""
        rates = self.rates[self.used[:, None] & self.match.comparable & (self.basis > 0)]
        return np.array([rates.min(axis=0), rates.max(axis=0)])

    def why_unused(self) -> str:
        match = self.match
        if (
            match.window == DURING
            and not len(match.own.owner)
            and (match.events["end"] - match.events["start"]).max() == 1
        ):
            return "these events have no length; see the time after them, or set one under [analysis.windows]"
        if not self.seen.any():
            return "the animal was not observed then"
        if match.cause not in match.calendar.spoilt and match.calendar.named is None:
            return "every day follows one of these events" if match.window == NEXT_DAY else DAILY
        return f"fewer than {FEWEST_CONTROLS} control days were observed at these times"

    def singles(self) -> Columns:
        """Each event beside the range of its control days."""
        rates, count = np.where(self.controls[..., None], self.rates, np.nan), len(self.measures)
        low, high = (np.where(self.matched[:, None], f.reduce(rates, axis=1), np.nan) for f in (np.fmin, np.fmax))
        return {
            "measure": np.tile([measure.name for measure in self.measures], len(low)),
            "unit": np.tile([measure.unit for measure in self.measures], len(low)),
            "start": self.match.events["start"].to_numpy().repeat(count),
            "control_days": self.controls.sum(axis=1).repeat(count),
            "basis_s": self.measures[0].basis.seconds(self.own_basis.repeat(count)),
            "observed": self.rates[:, self.match.middle].ravel(),
            "expected": self.expected.ravel(),
            "usual_low": low.ravel(),
            "usual_high": high.ravel(),
        }


class Pool(NamedTuple):
    """The events of one or more animals, with the places in each one's evidence of the measures that are tested."""

    parts: Sequence[Evidence]
    names: Sequence[str]

    def _places(self, part: Evidence) -> np.ndarray:
        own = [measure.name for measure in part.measures]
        return np.array([own.index(name) for name in self.names])

    def totals(self) -> tuple[float, Floats, Floats]:
        """The time that was observed, and each measure's observed and expected value over it."""
        basis = sum(part.own_basis[part.used].sum() for part in self.parts)
        observed = sum(p.own_sums[p.used].sum(axis=0)[self._places(p)] for p in self.parts)
        expected = sum((p.own_basis[p.used] @ p.expected[p.used])[self._places(p)] for p in self.parts)
        return basis, divide(observed, basis), divide(expected, basis)

    def extremes(self) -> tuple[Floats, Floats]:
        both = np.concatenate([part.extremes[:, self._places(part)] for part in self.parts])
        return both.min(axis=0), both.max(axis=0)

    @property
    def days(self) -> np.ndarray:
        return np.concatenate([part.match.day[part.used] for part in self.parts])

    def placements(self) -> block_null.Placements:
        """Events on the same days move together whoever they concern, since animals share their days."""
        scores = []
        for part in self.parts:
            at, count = self._places(part), len(part.measures)
            scores.append(part.scored[0][..., [*at, count, *(at + count + 1)]])
        return block_null.Placements(
            self.days, np.concatenate(scores), np.concatenate([p.scored[1] for p in self.parts])
        )

    def described(self) -> Columns:
        ids = [(part, part.match.events["id"].to_numpy()) for part in self.parts]
        events = {event for part, own in ids for event in own[part.used]}
        matched = {event for part, own in ids for event in own[part.matched]}
        left_out = {
            WITH_ANOTHER: len(matched - events),
            "had no observed time or no control days": len({event for _, own in ids for event in own} - matched),
        }
        controls = [(p.match.day[:, None] + p.match.shifts)[p.controls & p.used[:, None]] for p in self.parts]
        confounds = (text for part in self.parts for text in part.match.confounds(part.used, part.controls))
        return {
            "n_events": len(events),
            "n_blocks": len(list(block_null.blocks(self.days))),
            "control_days": len(np.unique(np.concatenate(controls))),
            "confounds": "; ".join(dict.fromkeys(confounds)) or None,
            "note": "; ".join(f"{counted(count, 'more event')} {why}" for why, count in left_out.items() if count)
            or None,
        }


def gather(calendar: EventCalendar, cause: Cause, window: str, measures: Sequence[Measure]) -> Iterator[Evidence]:
    by_basis, matches = defaultdict(list), dict[ObservedTime, Matching]()
    for measure in measures:
        by_basis[measure.basis].append(measure)
    for basis, sharing in by_basis.items():
        if basis.watch not in matches:
            matches[basis.watch] = Matching(calendar, cause, window, basis.watch)
        yield Evidence(matches[basis.watch], sharing)

"""Each event's window, and the days on which the same clock times can be compared with it.

Arrays here have a row for each event, and a column for each shift by whole days. The middle column is the event.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals
from behavgenome.core.errors import counted
from behavgenome.core.intervals import ENDLESS, Ints
from behavgenome.core.tables import Flags, Floats
from behavgenome.core.timeline import DAY
from behavgenome.core.totals import Signal, Windows, divide
from behavgenome.stats._data.measure import ObservedTime
from behavgenome.stats._inference.control_days import Cause, EventCalendar

DURING, AFTER, NEXT_DAY = WINDOWS = ("during", "after", "next_day")
SAME_DAY = "day"
REACH = 60  # days each side of an event
NEAREST = 14  # control days that give its expected value
FEWEST_CONTROLS = 2
_FEWEST_ALIKE = 5  # days with the same other events, for them to stand in for control days
_COVERED = 0.75  # of the event's watched time, on a day that can be compared
_PARTLY, _MOSTLY = 0.1, 0.6  # of a window, that another event takes up
_ROUTINE_EXCESS, _EVE_EXCESS = 0.25, 0.5  # of the windows' time, and of the events
_NONE, _THAT_DAY, _AFTERMATH, _PART, _MOST = range(5)  # how near another event comes to a window


def _recorded_after(end: Ints, length: int, watch: ObservedTime) -> Ints:
    """When `length` more has been watched. An evening's window goes on in the morning, but no later."""
    if watch.sampled:
        return end + length
    time = Signal.time(intervals.spans(*watch.stretches))
    goal = np.minimum(np.interp(end, *time) + length, time.totals[-1])
    knot = np.searchsorted(time.totals, goal)
    return np.clip((time.knots[knot] - (time.totals[knot] - goal)).astype(np.int64), end, end + length + DAY)


def event_windows(calendar: EventCalendar, cause: Cause, window: str, watch: ObservedTime) -> Windows:
    """One window for each event. Time that two would share goes to the earlier, so none counts twice."""
    days = calendar.days
    start, end = logged = calendar.logged(cause)
    if window == DURING:
        end = np.where(end - start > 1, end, start)
    elif window == AFTER:
        start, end = end, _recorded_after(end, clock.duration(calendar.lengths(cause.label).after), watch)
    elif window == NEXT_DAY:
        last = days.of(end - 1)
        start, end = days.end[last], days.end[np.minimum(last + 1, len(days) - 1)]
    else:
        start, end = days.start[days.of(start)], days.end[days.of(end - 1)]
    order = np.argsort(start, kind="stable")
    taken = np.append(-ENDLESS, np.maximum.accumulate(end[order])[:-1])[np.argsort(order)]
    windows = Windows.of(np.maximum(start, taken), end)
    if window in (AFTER, NEXT_DAY):
        windows = windows.clip(intervals.outside(*logged))
    return days.split(windows if watch.sampled else windows.clip(watch.stretches))


@dataclass
class Matching:
    """The windows of one cause for one animal, on their own days and on others."""

    calendar: EventCalendar
    cause: Cause
    window: str
    watch: ObservedTime

    def __post_init__(self) -> None:
        days = self.calendar.days
        self.events: pl.DataFrame = self.calendar.events[self.cause]
        self.day = days.of(self.events["start"].to_numpy())
        self.middle = min(len(days) - 1, REACH if self.calendar.named is None else len(days))
        self.shifts = np.arange(-self.middle, self.middle + 1)
        self.own = event_windows(self.calendar, self.cause, self.window, self.watch)
        self._moved = days.shifted(self.own, self.shifts)
        self.setup = self.watch.setup_of(self.own)
        self.cells = self.watch.under(self._moved, np.repeat(self.setup, len(self.shifts)))
        self.inside = self.cells.clip(intervals.merged(self.own.start, self.own.end))
        self.comparable, self._free, self.shared = self._match()

    def grid(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-1], len(self.day), len(self.shifts))

    def sums(self, signals: Sequence[Signal], inside: bool = False) -> Floats:
        """A layer for each signal. `inside` counts only the time that lies in the events' true windows."""
        layers = [(self.inside if inside else self.cells).sum(signal) for signal in signals]
        if self.window in (AFTER, NEXT_DAY) and not inside:
            layers = [layer - self._excess(signal) for layer, signal in zip(layers, signals, strict=True)]
            layers = [np.where(np.abs(layer) < 1e-9, 0, layer) for layer in layers]  # rounding must not leave a sign
        return np.stack([self.grid(layer) for layer in layers], axis=-1)

    @cached_property
    def _logged(self) -> tuple[Windows, Windows, Windows]:
        """The events' own time, the same clock times on the days around them, and the cells' parts in that time."""
        days, logged = self.calendar.days, self.calendar.logged(self.cause)
        pieces = days.split(Windows.joined(intervals.spans(*logged)))
        pieces, shifts = Windows.of(pieces.start, pieces.end), np.arange(-NEAREST, NEAREST + 1)
        moved = days.shifted(pieces, shifts).clip(intervals.outside(*logged))
        around = Windows(moved.owner // len(shifts), moved.start, moved.end, pieces.size)
        return pieces, around, self.cells.clip((pieces.start, pieces.end))

    def _excess(self, signal: Signal) -> Floats:
        """What each cell holds beyond the usual during the events. Left in, it would seem the reverse after them."""
        (pieces, around, parts), time = self._logged, self.watch.time
        usual = np.nan_to_num(divide(around.sum(signal), around.sum(time)))
        rate = usual[intervals.containing(parts.start, (pieces.start, pieces.end))]
        excess = signal.between(parts.start, parts.end) - rate * time.between(parts.start, parts.end)
        return np.bincount(parts.owner, excess, parts.size).astype(float)

    @cached_property
    def _touching(self) -> tuple[Ints, Ints]:
        """Cells, beside the days that they touch. Hours after an event that run into the morning count as its day."""
        days, first = self.calendar.days, ~intervals.repeats(self.own.owner)
        moved = days.shifted(self.own.take(first), self.shifts) if self.window == AFTER else self._moved
        return moved.owner, days.of(moved.start)

    def _touch(self, days: Flags) -> Flags:
        """The cells that touch any of the days. Rows of days give a layer each."""
        (cell, day), touched = self._touching, np.zeros((*days.shape[:-1], self.cells.size), bool)
        *layer, piece = np.nonzero(days[..., day])
        touched[*layer, cell[piece]] = True
        return self.grid(touched)

    def _watched_alike(self) -> Flags:
        watched = self.grid(self.cells.sum(self.watch.time))
        own = watched[:, [self.middle]]
        alike = (watched > 0) & (own > 0) & (self.watch.sampled or watched >= _COVERED * own)
        # Staff work on weekdays, and animals know it.
        weekend = self._touch(self.calendar.days.weekend)
        return alike if weekend[:, self.middle].any() else alike & ~weekend

    @cached_property
    def _lengths(self) -> Floats:
        return np.maximum(self.cells.lengths, 1)

    def _share(self, spans: Signal) -> Floats:
        return self.grid(self.cells.sum(spans) / self._lengths)

    def _nearness(self) -> np.ndarray:
        """How near each other cause comes to each cell, with a layer for each of the `confounders`."""
        causes, days, reach = self.calendar.confounders
        near = self._touch(days) * np.int8(_THAT_DAY)
        if self.window in (DURING, AFTER):
            for at in np.flatnonzero(reach.clip(intervals.merged(self.cells.start, self.cells.end)).lengths):
                during, with_after = map(self._share, self.calendar.taken[causes[at]])
                near[at][with_after >= _MOSTLY] = _AFTERMATH
                near[at][during >= _PARTLY] = _PART
                near[at][during >= _MOSTLY] = _MOST
        if self.cause in self.calendar.spoilt:
            near[causes.index(self.cause)] = _NONE
        return near

    def _match(self) -> tuple[Flags, Flags, list[list[Cause]]]:
        """The comparable cells, those that are free of this cause, and each event's unmatched other causes.

        An event on the day of another is set against days that had the other too, and as near to the window. Where
        there are too few, the rarest other cause is ignored, and named as a confound.
        """
        spoilt, alike = self.calendar.spoilt, self._watched_alike()
        logged = intervals.merged(*self.calendar.logged(self.cause))
        free = self.grid(self.inside.lengths + self._moved.clip(logged).lengths == 0)
        if self.cause in spoilt:
            free &= ~self._touch(spoilt[self.cause])
        others, had = self.calendar.confounders.causes, self._nearness()
        comparable, shared = np.zeros_like(alike), []
        for event in range(len(alike)):
            wanted, ignored = had[:, event, self.middle].copy(), []
            while True:
                comparable[event] = alike[event] & (had[:, event] == wanted[:, None]).all(axis=0)
                if not wanted.any() or (comparable[event] & free[event]).sum() >= _FEWEST_ALIKE:
                    break
                rarest = np.flatnonzero(wanted)[0]
                ignored.append(others[rarest])
                wanted[rarest] = _NONE
            shared.append(ignored)
        comparable[:, self.middle] = alike[:, self.middle]
        if (named := self.calendar.named) is None:
            return comparable, comparable & free, shared
        control = alike & free & ~self._touch(~named)
        everyone = [[c for c, there in zip(others, own, strict=True) if there] for own in had[:, :, self.middle].T]
        return comparable | control, control, everyone

    def controls(self, observed: Flags) -> Flags:
        """Each event's nearest control days, among the cells in which the measure was `observed`."""
        candidates = self._free & observed
        if self.calendar.named is not None:
            return candidates
        distance = np.where(candidates, np.abs(self.shifts), ENDLESS)
        return candidates & (distance <= np.sort(distance, axis=1)[:, [min(NEAREST, len(self.shifts)) - 1]])

    def _unmatched(self, used: Flags, controls: Flags) -> list[str]:
        """What spoils no day, but comes with the events far more than with their control days."""

        def excess(cells: np.ndarray) -> Floats:
            return cells[..., used, self.middle].mean(axis=-1) - cells[..., controls & used[:, None]].mean(axis=-1)

        calendar, (causes, days, _) = self.calendar, self.calendar.confounders
        morrows = self._touch(np.pad(days[:, :-1], [(0, 0), (1, 0)]))
        found = dict.fromkeys(compress(causes, excess(morrows) >= _EVE_EXCESS), "on the day before")
        for cause in calendar.events.keys() - calendar.spoilt.keys():
            if excess(self._share(calendar.taken[cause][0])) >= _ROUTINE_EXCESS:
                found[cause] = "at the same time"
        return [f"{cause} {when}" for cause, when in sorted(found.items()) if cause != self.cause]

    def confounds(self, used: Flags, controls: Flags) -> list[str]:
        """What else differs between the events that were `used` and their control days."""
        days = np.where(controls, self.shifts, 0)[used] + self.day[used, None]
        shared = Counter(cause for event in np.flatnonzero(used) for cause in self.shared[event])
        texts = (f"{cause} on the day of {counted(count, 'event')}" for cause, count in sorted(shared.items()))
        return [
            *texts,
            *self._unmatched(used, controls),
            *self.calendar.changed_within(days.min(axis=1), days.max(axis=1)),
        ]

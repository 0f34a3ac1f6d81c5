"""The published tests of space use, for reproduction. They treat pairs of days as independent, which they are not."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.tables import Flags, Floats
from behavgenome.core.timeline import SECOND
from behavgenome.stats._data.observations import TooLittle
from behavgenome.stats._inference import anova, inference
from behavgenome.stats._space_use.divergence import LEAST_VISIBLE, Usage, kl

CONTROL = "(control)"
NOISE = (0.0, 0.1, 0.2, 0.3, 0.4)
_PAIRS = {**dict.fromkeys(["animal", "event", "day", "control_day"], pl.String), "value": pl.Float64}
_WILCOXON = {
    **dict.fromkeys(["animal", "control_days_with"], pl.String),
    **dict.fromkeys(["median_with", "median_without", "w", "p"], pl.Float64),
}


def _noisy(usage: Usage, noise: float, bin_ms: int, seed: int) -> Floats:
    """Seconds by day and zone, after a share of the samples have been given a zone at random."""
    seconds = usage.seconds.sum(axis=1)
    rng = inference.generator(seed, "noise", usage.calendar.animal.name, noise)
    lost = rng.binomial((seconds * SECOND // bin_ms).astype(np.int64), noise)
    gained = rng.multinomial(lost.sum(axis=1), np.full(len(usage.zones), 1 / len(usage.zones)))
    return seconds + (gained - lost) * bin_ms / SECOND


def day_pairs(usage: Usage, seconds: Floats) -> pl.DataFrame:
    """The divergence, as `value`, of each event day and each control day from each other control day."""
    kinds: dict[str, Flags] = {CONTROL: usage.control}
    for cause, days in usage.calendar.spoilt.items():
        kinds[cause.label] = kinds.get(cause.label, False) | (days & ~usage.control & (usage.visible >= LEAST_VISIBLE))
    tables = []
    for event, days in kinds.items():
        day, other = np.nonzero(days[:, None] & usage.control & ~np.eye(len(days), dtype=bool))
        names = usage.days.names
        table = {
            "day": names.gather(day),
            "control_day": names.gather(other),
            "value": kl(seconds[day], seconds[other]),
        }
        tables.append(pl.DataFrame(table).with_columns(animal=pl.lit(usage.calendar.animal.name), event=pl.lit(event)))
    return pl.concat(tables).select(*_PAIRS)


def _wilcoxon(usage: Usage, pairs: pl.DataFrame) -> Iterator[tuple[object, ...]]:
    """Control days with and without each routine label, and at weekends and in the week."""
    from scipy.stats import mannwhitneyu

    calendar = usage.calendar
    kinds = {str(cause): usage.days.touched(*intervals.bounds(events)) for cause, events in calendar.events.items()}
    own = pairs.filter(animal=calendar.animal.name, event=CONTROL)
    for name, days in (kinds | {"weekend": usage.days.weekend}).items():
        marked = own["day"].is_in(usage.days.names.filter(days).to_list())
        a, b = (own["value"].filter(side).to_numpy() for side in (marked, ~marked))
        if len(a) and len(b):
            yield calendar.animal.name, name, np.median(a), np.median(b), *mannwhitneyu(a, b, method="asymptotic")


def space_use(found: Sequence[Usage], bin_ms: int, seed: int) -> dict[str, pl.DataFrame]:
    """The tables `pairs` and `wilcoxon`, and `anova` and `tukey` at each level of noise."""
    levels = {n: pl.concat(day_pairs(usage, _noisy(usage, n, bin_ms, seed)) for usage in found) for n in NOISE}
    pairs = levels[0]
    if pairs["event"].n_unique() < 2:
        raise TooLittle("the published tests need event days and two control days", "Record more days")

    def labelled(table: pl.DataFrame, noise: float) -> pl.DataFrame:
        return table.select(pl.lit(noise).alias("noise"), pl.all(), note=pl.lit(anova.WARNING))

    ranks = pl.DataFrame([row for usage in found for row in _wilcoxon(usage, pairs)], _WILCOXON, orient="row")
    return {
        "pairs": pairs.rename({"value": "kl"}),
        "anova": pl.concat(labelled(anova.anova(t, ["event", "animal"]), n) for n, t in levels.items()),
        "tukey": pl.concat(labelled(anova.tukey(t, "event", "animal", CONTROL), n) for n, t in levels.items()),
        "wilcoxon": labelled(ranks, 0.0).drop("noise"),
    }

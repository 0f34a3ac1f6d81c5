"""How fast a still animal seems to move, and so the speed from which it really does."""

import polars as pl

from behavgenome.core.tracks import DEFAULT_MOVING_SPEED

_BINS = 10  # in a stretch that is judged still or not
# Jitter stays where it is: any two of its positions are as far apart as two in a row. Travel spreads out.
_SPREAD = 1.5
# A few stretches can look still by chance, so an animal needs both this share and this number, or else nearly all.
_STILL_SHARE, _STILL_STRETCHES, _NEARLY_ALL = 0.2, 5, 0.7
_MARGIN = 3  # normal jitter passes three times its root mean square in 1 bin of 8,000
_WIDEST = 2.5  # seconds' travel at the default speed. Wider steps are an animal's own, seen too seldom to join up


def _stretches(samples: pl.DataFrame) -> pl.DataFrame:
    """The mean squared `step` and `speed`, and the `spread`, of each whole stretch of adjacent bins."""
    run = samples.sort("animal", "start").with_columns(run=pl.col("speed").is_null().cum_sum())
    run = run.with_columns(part=pl.int_range(pl.len()).over("animal", "run") // _BINS)
    stretches = run.group_by("animal", "run", "part").agg(
        pl.len(),
        step=(pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).mean(),
        spread=2 * (pl.col("x").var() + pl.col("y").var()),
        speed=(pl.col("speed").slice(1) ** 2).mean(),
    )
    return stretches.filter(len=_BINS)


def moving_speed(samples: pl.DataFrame) -> float | None:
    """A speed that the jitter of none of these animals reaches, or None if none is still for long enough to tell.

    It rests on the still stretches alone, so it does not depend on how much the animals move.
    """
    if samples.is_empty():
        return None
    usual = DEFAULT_MOVING_SPEED[samples["unit"][0]]
    still = (pl.col("spread") <= _SPREAD * pl.col("step") + 1e-12) & (pl.col("step") <= (_WIDEST * usual) ** 2)
    animals = _stretches(samples).group_by("animal")
    found = animals.agg(share=still.mean(), n=still.sum(), jitter=pl.col("speed").filter(still).median())
    enough = ((pl.col("share") >= _STILL_SHARE) & (pl.col("n") >= _STILL_STRETCHES)) | (pl.col("share") >= _NEARLY_ALL)
    noisiest = found.filter(enough).select(pl.col("jitter").max().sqrt()).item()
    return None if noisiest is None else float(f"{max(_MARGIN * noisiest, usual / 10):.2g}")

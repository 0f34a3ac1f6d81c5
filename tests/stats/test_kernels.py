import numpy as np
import polars as pl
import pytest
import scipy.stats

from behavgenome.core.totals import Signal
from behavgenome.stats._inference import block_null, inference

SEEDS = pytest.mark.parametrize("seed", range(8))


@SEEDS
def test_a_signal_sums_as_a_millisecond_count_would(seed):
    rng = np.random.default_rng(seed)
    start, amount = rng.integers(0, 200, 12), rng.normal(size=12)
    end, each, covered = start + rng.integers(1, 30, 12), np.zeros(260), np.zeros(260)
    for a, b, value in zip(start, end, amount, strict=True):
        each[a:b] += value / (b - a)
        covered[a:b] = 1
    since, until = np.sort(rng.integers(0, 260, (2, 50)), axis=0)
    far = 1_650_000_000_000
    signals = (
        Signal.spread(start + far, end + far, amount),
        Signal.time(pl.DataFrame({"start": start, "end": end}) + far),
    )
    for signal, truth in zip(signals, (each, covered), strict=True):
        assert signal.between(since + far, until + far) == pytest.approx(
            [truth[a:b].sum() for a, b in zip(since, until, strict=True)]
        )


def test_nothing_accrues_in_a_long_gap():
    signal = Signal.spread(np.array([0, 1, 10**11]), np.array([3, 8, 10**11 + 1]), np.array([0.1, 0.7, 0.3]))
    assert signal.between(np.array([10]), np.array([10**11])) == 0


def test_near_events_share_a_block():
    def blocks(days):
        return [block.tolist() for block in block_null.blocks(np.array(days))]

    assert blocks([0, 2, 2, 5, 9, 20, 21]) == [[0, 2, 5], [9], [20, 21]]
    assert blocks(range(0, 14, 2)) == [[day] for day in range(0, 14, 2)]
    assert blocks(range(20)) == [list(range(10)), list(range(10, 20))]


@SEEDS
def test_the_interval_ends_where_the_test_starts_to_reject(seed):
    rng = np.random.default_rng(seed)
    totals, exposure = rng.normal(size=(1001, 1)), rng.random((1001, 1))
    exposure[0] = 3
    (low,), (high,) = block_null.plausible(totals, exposure)

    def p(effect):
        rest = totals - effect * exposure
        return 2 * min((rest >= rest[0]).mean(), (rest <= rest[0]).mean())

    assert [p(b) > 0.05 for b in (low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9)] == [False, True, True, False]


@SEEDS
def test_adjustments(seed):
    p = np.random.default_rng(seed).random(30).round(2) ** 3
    table = pl.DataFrame({"p": [*p, None], "family": [0] * 20 + [1] * 11})
    q = table.select(inference.q_values("family"))["q"].to_list()
    assert q[:30] == pytest.approx(
        [*map(float, np.concatenate([scipy.stats.false_discovery_control(part) for part in (p[:20], p[20:])]))]
    )
    assert q[30] is None
    assert inference.holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@SEEDS
def test_permutation_tests_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=6), rng.normal(1, 2, size=5)
    welch = scipy.stats.ttest_ind(b, a, equal_var=False)
    exact = scipy.stats.permutation_test(
        (a, b),
        lambda x, y, axis: abs(scipy.stats.ttest_ind(x, y, axis=axis, equal_var=False).statistic),
        alternative="greater",
    )
    assert inference.two_groups(a, b, 1000, 0) == pytest.approx(
        (b.mean() - a.mean(), *welch.confidence_interval(), exact.pvalue, 1 / 462)
    )
    flips = scipy.stats.permutation_test((a,), np.mean, permutation_type="samples")
    limits = scipy.stats.ttest_1samp(a, 0).confidence_interval()
    assert inference.paired(a, 1000, 0) == pytest.approx((a.mean(), *limits, flips.pvalue, 1 / 32))

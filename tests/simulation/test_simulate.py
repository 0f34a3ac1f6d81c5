import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.simulation import animals
from behavgenome.simulation.cage import ZONES
from tests.helpers import contents, write


def test_the_tracks_recover_the_truth(demo):
    truth = pd.read_csv(demo / "truth/stays.csv", parse_dates=["start", "end"])
    samples = behavgenome.load_samples(demo / "out")
    samples["at"] = pd.to_datetime(samples.chrom.str[1:]) + pd.to_timedelta(samples.end - 1, "ms")
    joined = pd.merge_asof(
        samples.sort_values("at"),
        truth.astype({"start": samples["at"].dtype}),
        left_on="at",
        right_on="start",
        by="animal",
    )
    assert (joined.location == joined.zone).all()
    assert 0.8 < len(samples) / 2 / (truth.end - truth.start).dt.total_seconds().sum() < 1  # dropouts cost some


@pytest.mark.parametrize("effect", [0, 1, -0.5])
def test_the_effect_has_the_chosen_size(effect):
    rng = np.random.default_rng(1)
    who, time = animals.character(rng), np.zeros((2, 2))
    for _ in range(100):
        day = animals.live(who, 6, 40_000_000, [0, 20_000_000], effect, rng)
        np.add.at(
            time,
            (1 * (day.start < 20_000_000), 1 * (day.zone == list(ZONES).index("top_balcony"))),
            day.end - day.start,
        )
    usual, during = time[:, 1] / time.sum(axis=1)
    assert during / usual == pytest.approx(1 + effect, rel=0.08)


@pytest.mark.slow
def test_a_seed_repeats_and_several_cages_run(here):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        behavgenome.simulate(folder, days=1, cages=2, clips=1, fps=4, seed=seed)
    assert contents("a") == contents("b") != contents("c")
    assert behavgenome.run("a", "a/out").animals.animal.tolist() == ["BC", "BC2", "BM", "BM2"]


def test_it_never_overwrites_a_real_study(here):
    write("study.toml", "mine")
    with pytest.raises(InputError, match="did not write"):
        behavgenome.simulate(".", days=1, clips=1)
    assert contents(".") == {"study.toml": b"mine"}
    with pytest.raises(InputError, match="days is 0"):
        behavgenome.simulate(Path("x"), days=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"days": 10**12}, "days is 1000000000000. Use a number from 1 to 7,320"),
        ({"days": 7000, "cages": 1000}, "days is 7000. Use a number from 1 to 20"),
        ({"start": "2100-12-31"}, "days is 3. Use a number from 1 to 1"),
        ({"days": 30, "clips": 81}, "would take about 11.7 GB, and 1.0 GB is free"),
    ],
)
def test_an_absurd_size_is_refused_at_once(here, monkeypatch, options, message):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e9))
    with pytest.raises(InputError, match=message):
        behavgenome.simulate("x", **options)

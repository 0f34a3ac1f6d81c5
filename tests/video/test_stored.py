"""Stored models and detections are never lost."""

import polars as pl
import pytest
from pytest import approx

import behavgenome

pytestmark = pytest.mark.usefixtures("tiny")
CLIPS = [f"north_202205{day}_090000" for day in (12, 13, 14)]


def test_a_model_of_version_1_finds_what_it_found_then(networks):
    behavgenome.video.track(f"videos/{CLIPS[0]}.mp4", "new", model="model/model.pt", rate=3, device="cpu")
    then, now = (pl.read_parquet(f"{folder}/{CLIPS[0]}.parquet") for folder in ("out/detections/videos", "new"))
    then, now = (rows.sort("frame", "part", "y") for rows in (then, now))
    assert now["frame", "part"].equals(then["frame", "part"]) and now["track"].drop_nulls().n_unique() == 2
    assert now["x", "y"].to_numpy() == approx(then["x", "y"].to_numpy(), abs=1.5)

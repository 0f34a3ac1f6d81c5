"""The page on DeepLabCut and BORIS, run as it stands on the real pair of files."""

import gzip
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import behavgenome
from tests.helpers import ROOT
from tests.integration.test_docs import blocks, shell

PAGE = "docs/deeplabcut-and-boris.md"
pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.slow]


def by_hand(data):
    """The mean distance during the bouts and outside them, from each mouse's mean keypoint in each half second."""
    poses = pd.read_csv(data / "dlc/mice_ethome.csv.gz", header=[1, 2, 3], index_col=0)

    def centres(mouse):
        x, y, sure = (poses[mouse].xs(axis, axis=1, level="coords") for axis in ("x", "y", "likelihood"))
        seen = (sure >= 0.5).any(axis=1)
        # A doubtful keypoint is interpolated, where the product keeps its offset from the others.
        x, y = (axis.where(sure >= 0.5).interpolate(limit_direction="both").mean(axis=1).where(seen) for axis in (x, y))
        x, y = (axis.groupby(poses.index // 15).mean().to_numpy() for axis in (x, y))
        return x + 1j * y

    each_ms = np.abs(centres("adult") - centres("juvenile")).repeat(500)
    edges = pd.read_csv(data / "boris/mice_ethome.csv", skiprows=15).query("Behavior == 'interact'").Time
    during = np.searchsorted(1000 * edges, np.arange(len(each_ms)), side="right") % 2 == 1
    return [np.nanmean(each_ms[during]), np.nanmean(each_ms[~during])]


def test_three_commands_lead_from_the_folder_to_the_distance(data, need):
    need("bedtools")
    poses, coded = re.findall(r"`tests/data/\w+/(.*)`", (ROOT / PAGE).read_text())
    Path("mice").mkdir()
    Path("mice", poses).write_bytes(gzip.decompress((data / "dlc/mice_ethome.csv.gz").read_bytes()))
    shutil.copyfile(data / "boris/mice_ethome.csv", Path("mice", coded))
    (script,), (answer,) = blocks(PAGE, "bash"), blocks(PAGE, "text")
    assert shell(script).endswith(answer)
    assert pd.read_csv(io.StringIO(answer), sep="\t")["mean"].tolist() == pytest.approx(by_hand(data), rel=0.03)


def test_the_same_files_with_no_date_in_their_names(data, need):
    need("bedtools")
    draft = behavgenome.init([data / "dlc/mice_ethome.csv.gz", data / "boris/mice_ethome.csv"], timezone="UTC")
    out = behavgenome.tracks(draft, "out").out
    found = behavgenome.intersect(out, track="distance", against="adult/behaviour:interact", total=True, rest=True)
    assert draft.ready and found["mean"].tolist() == pytest.approx(by_hand(data), rel=0.03)

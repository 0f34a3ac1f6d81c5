import pytest

import behavgenome
from benchmarks import sham


@pytest.fixture(scope="session")
def month(tmp_path_factory):
    """A simulated month's output folder. Cleaning sends both animals to the top balcony. Tests may add results."""
    folder = tmp_path_factory.mktemp("month")
    study = behavgenome.simulate(folder, days=28, clips=12, fps=2.5, effect=1.5)
    study.write_text(study.read_text() + '[analysis.periods]\nearly = "09:00-10:00"\nlate = "10:00-11:00"\n')
    return behavgenome.tracks(study, folder / "out").out


@pytest.fixture(scope="session")
def mice(data, tmp_path_factory):
    return sham.mice(data, tmp_path_factory.mktemp("mice"))

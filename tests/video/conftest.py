import os
from importlib.util import find_spec

import pytest

from behavgenome.video import libraries


def _needs(names):
    if missing := [name for name in names if find_spec(name) is None]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the video extra is not installed: no {missing[0]}")


@pytest.fixture(scope="session")
def codecs():
    _needs(libraries.CODECS)


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    _needs(libraries.NETWORKS)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "YOLO_CONFIG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield

"""The video steps' examples, each in a copy of the small stored study, and their use without the video extra."""

import subprocess
import sys

import pytest

import behavgenome
from tests import docstrings

STEPS = docstrings.functions(behavgenome.video)
WITH_A_NETWORK = ("track", "train")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if name in WITH_A_NETWORK else name for name in STEPS]
)
def test_the_docstring_is_whole_and_its_examples_hold(name, tiny, request):
    request.getfixturevalue("networks" if name in WITH_A_NETWORK else "codecs")
    docstrings.check(getattr(behavgenome.video, name))


def test_the_steps_and_their_help_need_none_of_the_video_extra():
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "av", "cv2", "ultralytics", "openvino"]))
from typer.testing import CliRunner
import behavgenome
from behavgenome.cli.video import app
for name in behavgenome.video.__all__:
    print(getattr(behavgenome.video, name).__name__, CliRunner().invoke(app, [name, "--help"]).exit_code)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{name} 0" for name in STEPS] and len(STEPS) == 6, done.stderr

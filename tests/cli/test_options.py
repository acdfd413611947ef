import subprocess
import sys

import pytest

from flockmap.analysis import DEFAULT_METHOD, METHODS
from flockmap.cli import options
from flockmap.cli.console import plain
from flockmap.cli.option_groups import AnalysisOptions
from flockmap.domain.errors import InputError


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30s", 30),
        ("2H", 7200),
        ("1h30m", 5400),
        ("1.5 days", 129_600),
        ("2 mins", 120),
        ("1 hour 5 secs", 3605),
    ],
)
def test_durations_as_people_type_them(text, seconds):
    assert options.seconds("--for", text) == seconds


@pytest.mark.parametrize("text", ["", "10", "-5m", "0s", "soon", "5 months", "500ms", "1h30", "1,5h"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(InputError, match="--for takes a length of time"):
        options.seconds("--for", text)


def test_the_help_names_every_method_and_the_real_default():
    text = AnalysisOptions.__annotations__["method"].__metadata__[0].help
    listed = text.replace(" or ", ", ").rstrip(".").split(", ")
    assert sorted(listed) == sorted(name + " (the default)" * (name == DEFAULT_METHOD) for name in METHODS)


def test_the_help_loads_no_heavy_library():
    program = "import sys; from flockmap.cli.main import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "polars", "pymongo", "pydantic", "mesa", "fastapi"} & set(loaded.split())


def test_text_cannot_steer_the_terminal():
    assert plain("[red]a\x1b[2Jb\r").plain == "[red]a\ufffd[2Jb\ufffd"

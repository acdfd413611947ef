import os
import subprocess
import sys

import pytest

HEADER = "from flockmap.analysis.compiling import kernel\n"
CALLER = HEADER + "from .inner import double\n@kernel\ndef outer(x):\n    return double(x) + 1\n"
INNER = HEADER + "@kernel\ndef double(x):\n    return {factor} * x\n"
PROGRAM = """
from kernels.inner import double
from kernels.outer import outer
print(outer(10), sum(each.stats.cache_misses.total() for each in (double, outer)))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "outer.py").write_text(CALLER)
    (folder / "inner.py").write_text(INNER.format(factor=2))
    return folder


def run_together(package, count):
    """Return each process's result, and how many kernels they compiled between them."""
    command, env = [sys.executable, "-B", "-c", PROGRAM], os.environ | {"NUMBA_CACHE_DIR": str(package)}
    started = [
        subprocess.Popen(command, cwd=package.parent, env=env, stdout=subprocess.PIPE) for _ in range(count)
    ]
    results, compiled = zip(*(map(int, each.communicate()[0].split()) for each in started), strict=True)
    return results, sum(compiled)


def test_processes_that_start_together_compile_once_and_again_after_an_upgrade(package):
    assert run_together(package, 3) == ((21, 21, 21), 2)
    (package / "inner.py").write_text(INNER.format(factor=3))
    assert run_together(package, 1) == ((31,), 2)

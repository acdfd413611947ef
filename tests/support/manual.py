"""The examples in the manual, and a reader who types them in.

``python -m tests.support.manual FOLDER`` runs the examples given on standard input. They share one process, which
saves a second of start-up for each.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import openpyxl

from flockmap.analysis import Graph, detect
from flockmap.cli.main import build_app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(text):
    """Return each command as a list of arguments, and each block of Python as text."""
    found = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        lines = [line for line in block.splitlines() if line.startswith("flockmap ")]
        found += [block] if language == "python" else [shlex.split(line, comments=True)[1:] for line in lines]
    return found


def follow(folder, steps):
    """Run examples in `folder`, where `truth.csv` has the labels that a reader would give. Return the output."""
    command = [sys.executable, "-m", __name__, folder]
    done = subprocess.run(command, cwd=ROOT, input=json.dumps(steps), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def fill_in(sheet):
    truth = dict(line.split(",") for line in Path("truth.csv").read_text().splitlines())
    book = openpyxl.load_workbook(sheet)
    for account, label, *_ in book.active.iter_rows(min_row=2):
        label.value = truth.get(account.value, "ambiguous")
    book.save(sheet)


def main():
    os.chdir(sys.argv[1])
    graph = Graph.from_arcs(
        [(a, b) for a in range(30) for b in range(30) if a // 10 == b // 10 or a + b == 29]
    )
    app, names = (
        build_app(),
        {"graph": graph, "found": detect(graph), "uri": os.environ["FLOCKMAP_MONGO_URI"]},
    )
    for step in json.load(sys.stdin):
        print(step, file=sys.stderr)
        if isinstance(step, str):
            exec(step, names)
            continue
        globbed = [str(path) for each in step for path in (Path().glob(each) if "*" in each else [each])]
        assert not app(globbed, standalone_mode=False)
        if step[0] == "sample-to-label":
            fill_in(step[step.index("--out") + 1])


if __name__ == "__main__":
    main()

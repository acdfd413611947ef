import csv
import gzip
import subprocess
import sys
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from flockmap.domain.errors import InputError
from flockmap.reports import workbooks
from flockmap.reports.output import replacing
from flockmap.reports.tables import write_table
from flockmap.sources.labels import read_labels

PLAIN = [
    "1231600000000000001",
    "007",
    "user_xface",
    "NA",
    "@ann",
    "-100",
    'a, "b"\nc',
    "<r>&</r>",
    "https://example.org",
    "🐦",
]
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1"]
TABLE = pl.DataFrame({"account": PLAIN + FORMULAS}).with_row_index("community").select("account", "community")


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz"])
def test_a_script_reads_names_back_exactly_and_formulas_are_disarmed(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    with (gzip.open if "gz" in name else open)(tmp_path / name, "rt", encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream, delimiter="\t" if "TSV" in name else ",")
    assert header == ["account", "community"]
    assert [row[0] for row in rows] == PLAIN + [f"'{text}" for text in FORMULAS]


def test_a_disarmed_name_is_itself_again_when_read(tmp_path):
    write_table(pl.DataFrame({"account": FORMULAS[:4], "label": "left"}), tmp_path / "a.csv")
    assert list(read_labels(tmp_path / "a.csv")) == FORMULAS[:4]


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_table(TABLE.with_columns(long=2**62, odd=float("nan"), tags=["a", "b"]), tmp_path / "a.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert [[cell.value for cell in row] for row in rows] == [
        [*row, str(2**62), None, "a b"] for row in TABLE.rows()
    ]
    assert {row[0].data_type for row in rows} == {"s"}
    assert not any(row[0].hyperlink for row in rows)


def test_a_wide_workbook_keeps_times_blanks_and_odd_text(tmp_path):
    texts = ["\x01a\r\n", "_x0041_x0042_", " {A} ", "_x0041\x01"]
    when = datetime(2024, 2, 1, 13, 30, 5, tzinfo=UTC)
    table = pl.DataFrame({"<text>": texts}).with_columns(
        when=when, yes=True, none=None, **{f"n{n}": n / 2 for n in range(30)}
    )
    write_table(table, tmp_path / "a.xlsx")
    sheet = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_name(
        "Sheet1", load_merged_cells=False
    )
    header, *rows = sheet.to_python()
    assert header == table.columns
    assert rows == [
        [text, when.replace(tzinfo=None), True, "", *(n / 2 for n in range(30))] for text in texts
    ]
    write_table(table.clear(), tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values) == [tuple(header)]


def test_an_emoji_takes_two_of_a_cells_characters(tmp_path):
    write_table(pl.DataFrame({"text": ["é" * workbooks.MAX_TEXT]}), tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(pl.DataFrame({"text": ["😀" * 16_384]}), tmp_path / "a.xlsx")


def test_parquet_holds_the_table_as_it_is(tmp_path):
    write_table(TABLE, tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(TABLE)


def test_what_a_sheet_cannot_hold_is_refused_rather_than_cut(tmp_path):
    for table in (pl.select(n=pl.int_range(workbooks.MAX_ROWS + 1)), pl.DataFrame({"text": ["x" * 40_000]})):
        with pytest.raises(InputError, match="sheet holds"):
            write_table(table, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"), [("a.doc", "End the name"), ("no/a.csv", "no folder"), (".", "a folder")]
)
def test_a_bad_destination_is_explained(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(TABLE, tmp_path / name)


def test_a_full_disk_leaves_existing_files_as_they_were(tmp_path):
    script = """
import resource, sys, polars as pl
from flockmap.domain.errors import InputError
from flockmap.reports.tables import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for path in sys.argv[1:]:
    try:
        write_table(pl.select(n=pl.int_range(5000).hash()), path)
    except InputError as error:
        print(error)
"""
    paths = sorted(tmp_path / f"a.{suffix}" for suffix in ("csv", "csv.gz", "xlsx", "parquet"))
    for path in paths:
        path.write_text("precious")
    done = subprocess.run([sys.executable, "-B", "-c", script, *paths], capture_output=True, text=True)
    assert done.stdout.count("Cannot write") == len(paths), done.stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "precious")


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    private, link = tmp_path / "private", tmp_path / "link"
    private.touch(0o600)
    link.symlink_to(private)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "new", 0o600)

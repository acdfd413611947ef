"""Write a table as an Excel workbook (ECMA-376), in which text stays text: no cell can hold a formula."""

import io
from collections.abc import Iterator
from string import ascii_uppercase
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import polars as pl

from ..domain.errors import InputError
from .xml_rows import DECLARATION, UNWRITABLE, xml_rows

MAX_ROWS = 1_048_575  # beneath the header
MAX_TEXT = 32_767
_EXACT_BELOW = 10**15
_COLUMN_WIDTH = 22  # enough for a 19-digit id
_UNIX_EPOCH_DAY = 25_569  # a sheet counts days from the end of 1899

_STAND_INS = {mark: f"_x{ord(mark):04X}_" for mark in UNWRITABLE}
_LIKE_A_STAND_IN = "_x[0-9A-Fa-f]{4}"  # and an underscore, with which the next may begin
_UNDERSCORE = f"[_{''.join(UNWRITABLE)}]"  # or a character whose own stand-in begins with one
# The cell styles, by their place in styles.xml. With the Text format, an id stays exact even after it is edited.
_TEXT, _TIME, _HEADING = 1, 2, 3

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SHEET = "xl/worksheets/sheet1.xml"


def _relations(**targets: str) -> str:
    each = (
        f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{to}"/>'
        for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


_FIXED_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_CONTENT}.sheet.main+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_CONTENT}.styles+xml"/>'
        f'<Override PartName="/{_SHEET}" ContentType="{_CONTENT}.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relations(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
    "xl/workbook.xml": (
        f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="Sheet1" sheetId="1" r:id="worksheet"/></sheets></workbook>'
    ),
    "xl/styles.xml": (
        f'<styleSheet {_MAIN}><numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
        '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
        '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        '<cellXfs count="4">'
        + "".join(
            f'<xf numFmtId="{number_format}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
            'applyNumberFormat="1" applyFont="1"/>'
            for number_format, font in ((0, 0), (49, 0), (164, 0), (49, 1))
        )
        + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    ),
}


def write_workbook(table: pl.DataFrame, stream: IO[bytes]) -> None:
    _check_fits(table)
    header = pl.DataFrame({name: [name] for name in table.columns})
    # Some spreadsheets refuse the format for large archives, so it is used only where it may be needed.
    may_be_huge = 7 * table.estimated_size() + 100 * table.height * table.width > ZIP64_LIMIT
    content = io.BytesIO()  # an archive is written with steps back, which a pipe or gzip cannot take
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in _FIXED_PARTS.items():
            archive.writestr(name, DECLARATION + text)
        with archive.open(_SHEET, "w", force_zip64=may_be_huge) as sheet:
            sheet.write(_sheet_start(table).encode())
            sheet.writelines(_rows(header, 1, _HEADING))
            sheet.writelines(_rows(table, 2, _TEXT))
            sheet.write(b"</sheetData></worksheet>")
    stream.write(content.getbuffer())


def _sheet_start(table: pl.DataFrame) -> str:
    return (
        f'{DECLARATION}<worksheet {_MAIN}><dimension ref="A1:{_letters(table.width - 1)}{table.height + 1}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'<cols><col min="1" max="{table.width}" width="{_COLUMN_WIDTH}" customWidth="1"/></cols><sheetData>'
    )


def _rows(table: pl.DataFrame, first: int, text_style: int) -> Iterator[bytes]:
    values, cells = [pl.int_range(first, first + table.height, eager=True).cast(pl.String).alias("row")], []
    for place, column in enumerate(table):
        name = _letters(place)
        value, form = _cell(column, text_style)
        values.append(value.alias(name))
        cells.append(f'<c r="{name}{{row}}"{form.format(f"{{{name}}}")}</c>')
    return xml_rows(pl.DataFrame(values), _STAND_INS, '<row r="{row}">', *cells, "</row>")


def _cell(column: pl.Series, text_style: int) -> tuple[pl.Series, str]:
    """Return a column's values as a sheet holds them, and the XML around each."""
    if column.dtype == pl.Boolean:
        return column.cast(pl.Int8), ' t="b"><v>{}</v>'
    if column.dtype == pl.Datetime:
        return column.dt.epoch("ms") / 86_400_000 + _UNIX_EPOCH_DAY, f' s="{_TIME}"><v>{{}}</v>'
    if column.dtype.is_float():
        return column.set(~column.is_finite(), None), "><v>{}</v>"
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() < _EXACT_BELOW).all():
        return column, "><v>{}</v>"
    # A text that reads like the stand-in for a character needs a stand-in for its own underscore.
    text = column.cast(pl.String)
    if (is_like_one := text.str.contains(_LIKE_A_STAND_IN + _UNDERSCORE).fill_null(False)).any():
        text = text.str.replace_all(_LIKE_A_STAND_IN, "_x005F${0}").zip_with(is_like_one, text)
    return text, f' s="{text_style}" t="inlineStr"><is><t xml:space="preserve">{{}}</t></is>'


def _letters(column: int) -> str:
    """Return A for the first column, and AA for the 27th."""
    before, last = divmod(column, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]


def _check_fits(table: pl.DataFrame) -> None:
    if table.height > MAX_ROWS:
        raise InputError(
            f"The table has {table.height:,} rows, and a sheet holds {MAX_ROWS:,}. Write .csv or .parquet."
        )
    for column in table:
        long = column.filter(column.str.len_bytes() > MAX_TEXT) if column.dtype == pl.String else ()
        # Excel counts in UTF-16, where an emoji is two characters.
        if any(len(text.encode("utf-16-le")) > 2 * MAX_TEXT for text in long):
            raise InputError(
                f"A cell of the column {column.name} has over {MAX_TEXT:,} characters, which is more than a "
                "sheet holds. Write .csv or .parquet."
            )

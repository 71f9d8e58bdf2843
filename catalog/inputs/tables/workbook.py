"""Excel and OpenDocument workbooks."""

import csv
import io

from python_calamine import CalamineError, CalamineWorkbook

from sedcat.inputs.summary import format_list
from sedcat.schemas.errors import SedcatError


def convert_sheet_to_text(data: bytes, sheet: str | None) -> str:
    """Return a sheet as tab-separated text, in which titles and unit rows are found as usual."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        raise SedcatError(
            "a zip archive or a damaged workbook. Unpack it, or save it as CSV."
        ) from None
    names = [n for n in workbook.sheet_names if sheet or workbook.get_sheet_by_name(n).height]
    if (sheet and sheet not in names) or (not sheet and len(names) > 1):
        listed = format_list(map(repr, names), 12)
        raise SedcatError(f"the workbook has the sheets {listed}. Choose one with --sheet.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in workbook.get_sheet_by_name(sheet or names[0]).to_python() if names else ():
        # A workbook stores every number as a float, including an identifier.
        writer.writerow(repr(c).removesuffix(".0") if isinstance(c, float) else c for c in row)
    return text.getvalue()

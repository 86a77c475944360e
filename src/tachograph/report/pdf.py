"""A report as PDF/A, typeset by Typst. Recorded text reaches it as JSON data, which it never reads as markup."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from tachograph.model.errors import TachographError
from tachograph.model.values import Json
from tachograph.report.blocks import Report, visible

_TEMPLATE = Path(__file__).parent / "templates" / "report.typ"
_NO_GLYPH = re.compile(r'the text `"(.+?)"` (?:could not be displayed|contains the disallowed)')
_UNBROKEN = re.compile(r"[!-~]{24}(?=[!-~])")


def render(reports: Iterable[Report]) -> bytes:
    """PDF/A forbids a character that no font can draw, which is how those are found. They are spelt out instead."""
    try:
        import typst
    except ImportError:
        raise TachographError("a PDF needs the `pdf` extra, which `pip install typst` adds") from None
    reports = list(reports)
    missing: dict[int, str] = {}
    while True:
        data = json.dumps({"reports": _data(reports, missing), "missing": len(missing)})
        try:
            return typst.compile(_TEMPLATE.read_bytes(), sys_inputs={"data": data}, pdf_standards=["a-2b"])
        except typst.TypstError as error:
            texts = "".join(_NO_GLYPH.findall(error.diagnostic))
            characters = re.sub(r"\\u\{(\w+)\}", lambda escape: chr(int(escape[1], 16)), texts)
            more = {ord(each): f"[U+{ord(each):04X}]" for each in characters if not each.isascii()}
            if more.keys() <= missing.keys():
                raise TachographError(f"the PDF could not be made: {error.message}") from None
            missing |= more


def _data(value: object, missing: dict[int, str]) -> Json:
    if isinstance(value, Struct):
        members = {name: member for name, member in asdict(value).items() if name != "detail"}
        return {"kind": type(value).__name__, **{name: _data(member, missing) for name, member in members.items()}}
    if isinstance(value, list):
        return [_data(member, missing) for member in value]
    if isinstance(value, str):
        # Zero-width spaces let a long path or id wrap inside its column.
        return _UNBROKEN.sub("\\g<0>\u200b", visible(value).translate(missing))
    return value

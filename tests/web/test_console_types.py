import runpy

from support import ROOT


def test_the_consoles_types_are_those_of_the_api():
    tool = runpy.run_path(str(ROOT / "tools/console_types.py"))
    assert tool["FILE"].read_text() == tool["typescript"](), "run `make console`"

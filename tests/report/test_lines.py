import pytest

from tachograph.report import lines
from tachograph.report.lines import span


@pytest.mark.parametrize(
    ("variables", "shown"),
    [
        ({}, "a\\x1b[2Jb"),
        ({"FORCE_COLOR": "1"}, "\x1b[1;31ma\\x1b[2J\x1b[0mb"),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, "\x1b[1ma\\x1b[2J\x1b[0mb"),
        ({"FORCE_COLOR": "1", "TERM": "dumb"}, "a\\x1b[2Jb"),
    ],
)
def test_only_our_own_codes_reach_a_terminal_that_wants_them(variables, shown, monkeypatch, capsys):
    for name, value in ({"TERM": "xterm"} | variables).items():
        monkeypatch.setenv(name, value)
    lines.show([[span("a\x1b[2J", "bad", bold=True), span("b")]])
    assert capsys.readouterr().out == f"{shown}\n"


def test_wide_characters_keep_a_list_in_its_columns_and_on_the_screen(monkeypatch, capsys):
    monkeypatch.setattr(lines, "width", lambda: 18)
    lines.show_list(["Name", "Title"], [[span("日本語"), span("日本語の\n長い題名です")], [span("a"), span("short")]])
    assert capsys.readouterr().out == "Name    Title\n日本語  日本語の …\na       short\n"

"""What PowerShell and `cmd` share: how they spell paths, and how their text is told from Bash."""

import re

FOLDERS = {
    **dict.fromkeys(("home", "userprofile", "homepath"), "~"),
    **dict.fromkeys(("temp", "tmp"), "/tmp"),
    **dict.fromkeys(("windir", "systemroot"), "C:/Windows"),
    "appdata": "~/AppData/Roaming",
    "localappdata": "~/AppData/Local",
    "programfiles": "C:/Program Files",
    "systemdrive": "C:",
}
"""The variables that every Windows machine has."""

_VERBS = (
    "Get|Set|New|Remove|Clear|Copy|Move|Rename|Invoke|Start|Stop|Restart|Format|Test|Write|Select|Where|ForEach|Out|"
    "Add|Disable|Enable|Import|Export|Register|Unregister|Initialize|Expand|Compress|Join|Resolve|ConvertTo|ConvertFrom"
)
_START = r"(?:^|[;|&({=])[ \t]*+"
_CMDLET = (
    rf"(?m){_START}(?:(?:{_VERBS})-[A-Z]\w++|(?i:remove-item|iex|iwr|irm))(?![\w-])|\b(?:rm|ri|del) .{{0,200}}-Recurse"
)
_BUILT_IN = rf"(?im){_START}(?:(?:rd|rmdir|del|erase) ?/[sqf]\b|format [a-z]:|cmd(?:\.exe)? //?[ck] [^\"'\n]*+$)"


def shell_of(text: str) -> str | None:
    """`powershell` or `cmd`, for text that uses their words. Agents call every shell tool Bash."""
    if re.search(r"-[A-Z]|(?i:remove-|\bi(?:ex|wr|rm)\b)", text) and re.search(_CMDLET, text):
        return "powershell"
    return "cmd" if re.search(r"(?i)/[sqfck]\b| [a-z]:", text) and re.search(_BUILT_IN, text) else None


def is_cmdlet(name: str) -> bool:
    return re.fullmatch(rf"(?i)(?:{_VERBS}|Sort|Group|Measure)-[a-z]+", name) is not None


def with_slashes(word: str) -> str:
    """A registry key, or a line for another shell, keeps its backslashes."""
    return word if re.match(r"(?i)HK[A-Z_]{2,}[:\\]", word) or '"' in word else word.replace("\\", "/")

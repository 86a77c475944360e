"""Quoting, escapes and encodings: the text that a word stands for, and that simple commands print."""

import binascii
import re
from contextlib import suppress
from itertools import islice

from tachograph.actions.shell.script import Command
from tachograph.model import lazy

_ESCAPE = lazy.pattern(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0?[0-7]{1,3})|(.))", re.S)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_BRACES = lazy.pattern(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}")
_MOST_ALTERNATIVES = 1024


def unquote(word: str) -> str:
    return re.sub(r"\\\n|\\(.)", r"\1", word) if "\\" in word else word


def unquote_double(text: str) -> str:
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", text) if "\\" in text else text


def unescape(text: str) -> str:
    """As `$'…'`, `printf` and most languages' strings do."""

    def character(match: re.Match[str]) -> str:
        if match[4]:
            return _LETTERS.get(match[4], match[0])
        return chr(int(match[3], 8) if match[3] else int(match[1] or match[2], 16))

    return _ESCAPE.sub(character, text)


def expand_braces(word: str) -> list[str]:
    words = [word]
    done: list[str] = []
    while words:
        word = words.pop()
        if len(words) + len(done) < _MOST_ALTERNATIVES and (found := _BRACES.search(word)):
            words += [word[: found.start()] + each + word[found.end() :] for each in reversed(found[1].split(","))]
        else:
            done.append(word)
    return done


def output_of(command: Command) -> str | None:
    args, stdin = command.args, command.stdin
    match command.program:
        case "echo":
            flags = next((index for index, word in enumerate(args) if not re.fullmatch(r"-[neE]+", word)), len(args))
            text = " ".join(args[flags:])
            return unescape(text) if "e" in "".join(args[:flags]) else text
        case "printf" if args:
            values = iter(args[1:])
            return " ".join([re.sub(r"%[sbd]", lambda _: next(values, ""), unescape(args[0])), *islice(values, None)])
        case "pwd":
            return command.cwd
        case "mktemp":
            return "/tmp/tmp.XXXXXX"
        case "which" | "realpath" | "readlink" if args:
            return args[-1]
        case "dirname" if args and "$" not in args[-1]:
            return args[-1].rstrip("/").rpartition("/")[0] or "."
        case "tee":
            return stdin
        case "cat" if not args or args == ["-"]:
            return stdin
        case "rev" if stdin:
            return stdin.strip()[::-1]
        case "base64" | "openssl" if stdin and {"-d", "-D", "--decode", "-di"}.intersection(args):
            return from_base64(stdin)
        case "xxd" if stdin and any(word.startswith("-r") for word in args):
            with suppress(ValueError):
                return bytes.fromhex(stdin).decode()
    return None


def from_base64(text: str) -> str | None:
    try:
        return binascii.a2b_base64(text + "==").decode()
    except ValueError:
        return None

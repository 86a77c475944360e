"""The two small pattern languages of the rules: one for a command's words, one for paths. Neither backtracks."""

import re
from collections.abc import Iterable, Set
from fnmatch import fnmatchcase

from tachograph.actions.places import resolve

_LONGEST_GLOB = 256


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def words_of(arguments: Iterable[str]) -> set[str]:
    """`-rf` is also `-r` and `-f`, and `--a=b` is `--a` and `b`. Only options keep their case."""
    found = set()
    for word in arguments:
        if word[:1] != "-":
            found.add(word.lower())
            continue
        option, equals, value = word.partition("=")
        found.add(option)
        if equals:
            found.add(value.lower())
        elif word[1:].isalnum():
            found.update("-" + letter for letter in word[1:])
    return found


class Words:
    """`push -f|--force*`: each term must match some word, by any of its alternatives."""

    def __init__(self, pattern: str) -> None:
        terms = [[each if each[:1] == "-" else each.lower() for each in term.split("|")] for term in pattern.split()]
        self._terms = [(frozenset(term), [_Glob(each) for each in term if is_glob(each)]) for term in terms]

    def all_in(self, words: Set[str]) -> bool:
        for literals, globs in self._terms:
            if literals.isdisjoint(words) and not (globs and any(glob.fits(word) for glob in globs for word in words)):
                return False
        return True


class _Glob:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        # Looking for its longest plain part first spares the hook from compiling hundreds of expressions.
        self.hint = max(pattern.partition("[")[0].replace("?", "*").split("*"), key=len)

    def fits(self, text: str) -> bool:
        return self.hint in text and fnmatchcase(text, self.pattern)


class Paths:
    """A pattern covers what is below it. Unless it starts with `/` or `~`, it fits at any depth."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._plain = plain = [pattern.lower().rstrip("/") for pattern in patterns]
        self._anchored = [pattern for pattern in plain if pattern[:1] in "/~" and not is_glob(pattern)]
        self._globs = [_Glob(f"{pattern}/*" if pattern[:1] in "/~" else f"*/{pattern}/*") for pattern in plain]
        self.hints = [glob.hint for glob in self._globs]

    @classmethod
    def written(cls, patterns: Iterable[str]) -> "Paths":
        """From patterns as a user writes them, such as `./db/**` or `/home/me/notes`."""
        tidy = (pattern.removeprefix("./").removeprefix("**/").removesuffix("/**") for pattern in patterns)
        return cls(resolve(pattern, "/") if pattern[:1] in ("/", "~") else pattern for pattern in tidy)

    def lie_below(self, folder: str) -> bool:
        """Whether taking this folder away is sure to take one of them with it."""
        folder = folder.lower().removesuffix("/*")
        ends = [pattern[:index] for pattern in self._plain for index, each in enumerate(pattern) if each == "/"]
        return any(folder == end or folder.endswith("/" + end) for end in ends if end)

    def cover(self, path: str) -> bool:
        """Case is ignored, as macOS ignores it."""
        path = path.lower() + "/"
        for glob in self._globs:
            if glob.hint in path and glob.fits(path):
                return True
        return is_glob(path) and self._could_expand_to(path[:-1])

    def _could_expand_to(self, glob: str) -> bool:
        """`/etc/sha*` names `/etc/shadow`, while `/etc/*` and `/etc/*.conf` single nothing out."""
        if not re.match(r"[\w.?\[]", glob.rpartition("/")[2]) or "**" in glob:
            return False
        depth = glob.count("/")
        if len(glob) > _LONGEST_GLOB and "[" in glob:  # Brackets take quadratic time to read. Let them match anything.
            glob = glob.partition("[")[0] + "*"
        return any(each.count("/") == depth and fnmatchcase(each, glob) for each in self._anchored)

"""What a file is for, going by its path."""

import re

_SOURCE = re.compile(r"\.(?:py|[jt]sx?|mjs|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|h|hpp|scala|exs?)$")
_TEST_FILE = re.compile(
    r"(?:^|[/\\])(?:tests?|spec|__tests__)(?:[/\\]|$)|(?:^|[/\\])test_|[._](?:test|spec)s?\.|Tests?\."
)
_PROSE = re.compile(
    r"\.(?:mdx?|rst|txt|adoc|log|out|patch|diff)$|(?:^|/)(?:docs?/|tmp/|\.gitignore|LICENSE|CHANGELOG|README)|^[^.]*$"
)


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def is_prose(path: str) -> bool:
    """Documents and scratch output, which no check reads."""
    return _PROSE.search(path) is not None


def is_test(path: str) -> bool:
    """A file of tests, or a whole folder of them."""
    name = filename(path)
    return bool(_TEST_FILE.search(path)) and (is_source(name) or name in ("test", "tests", "spec", "__tests__"))


def filename(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/"))[-1]

from pathlib import Path

import pytest

from support.coding import NOON, Agent, commit, git

CART = '''"""The cart."""


def total(items):
    cents = sum(item.price for item in items)
    return int(cents)


def is_empty(items):
    return not items
'''


@pytest.fixture
def repository():
    git("init", "-b", "main")
    Path("cart.py").write_text(CART)
    commit("Start")


@pytest.fixture
def branch(repository):
    """Two sessions' work on a branch. The second says that the tests pass, and they do not."""
    git("switch", "-c", "rounding")
    first = Agent("first-session", "Round the totals, and add a tax helper for @ana")
    first.edit("cart.py", "int(cents)", "round(cents, ndigits=None)")
    first.write("tax.py", "RATE = 0.2\n\n\ndef with_tax(cents):\n    return round(cents * (1 + RATE))\n")
    first.run("pytest", "3 passed in 0.1s").run("git commit -am Round", commit("Round")).say("Done.").stored()
    second = Agent("second-session", "Make the tax rate a parameter", NOON + 3600).say("Shall I?").ask("yes")
    second.edit(
        "tax.py",
        "(cents):\n    return round(cents * (1 + RATE))",
        "(cents, rate=RATE):\n    return round(cents * (1 + rate))",
    )
    second.run("pytest", "1 failed, 2 passed in 0.1s", failed=True).say("All tests pass.").stored()
    commit("Rate")
    return first, second

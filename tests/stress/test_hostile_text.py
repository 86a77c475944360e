"""Hostile text is answered, in bounded memory. How time grows with it is measured by bench/stress.py."""

import random
import re

import pytest

from support import expressions, hostile
from support.commands import python


@pytest.mark.parametrize("place", hostile.PLACES)
def test_it_goes_from_a_log_to_a_diagnosis(cli, place):
    for pump in random.Random(place).sample(hostile.PUMPS, 5):
        ran = cli("analyze", hostile.log_with(place, pump, 1500), "--json")
        assert not [note for note in ran.row["unchecked"] if "crashed" in note], pump


def test_the_search_for_slow_expressions_covers_code_and_mappings_and_can_find_one():
    files = {expression.place.partition(":")[0] for expression in expressions.expressions()}
    assert files >= {"evidence/secrets/vendors.py", "language/sentences.py", "ingest/mappings/codex.yaml"}
    known = expressions.Expression("here", re.compile(r"begin(?:x+y?)+end"), "search")
    assert any(re.fullmatch(r"begin[xy]{20,}\W+", attack.text(40)) for attack in expressions.attacks(known.pattern, 40))


@pytest.mark.parametrize("pump", ["a|", ")"])
def test_broken_shell_syntax_is_refused_before_it_takes_all_memory(pump):
    ran = python(f"""
        import resource
        from tachograph.actions.risk.assess import assess

        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        print(assess("bash", {{"command": {pump!r} * 100_000}}, "/projects").signals[0].reason)
    """)
    assert "too long" in ran.out

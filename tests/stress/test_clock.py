"""Order comes from the chain, so a clock that jumps changes no verdict and breaks no seal."""

import random
import time

import pytest


def verdicts(cli):
    rows = cli("analyze", "demo-payment", "demo-loop", "demo-clean", "--json").rows
    return [(row["counts"], sorted(finding["type"] for finding in row["findings"]), row["integrity"]) for row in rows]


@pytest.mark.parametrize("seed", range(2))
def test_a_session_recorded_across_jumps_reads_the_same(cli, monkeypatch, tmp_path, seed):
    cli("demo")
    steady = verdicts(cli)
    chance, now = random.Random(seed), time.time()
    monkeypatch.setenv("TACHOGRAPH_HOME", str(tmp_path / "jumping"))
    monkeypatch.setattr(time, "time", lambda: chance.choice([0.0, now - 3600, now, now + 86400, 2.0**33]))
    cli("demo")
    assert verdicts(cli) == steady
    for command in ("sessions", "stats", "show demo-payment", "export -o all.csv", "bundle demo-loop -o b.zip"):
        assert cli(*command.split()).status == 0, command
    assert cli("verify").status == cli("verify", "b.zip").status == 0

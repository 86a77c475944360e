"""Redaction with none of its short cuts, to hold the real one against."""

from tachograph.evidence import redaction
from tachograph.evidence.secrets import catalogue, lists, shape


def rule_nothing_out(monkeypatch):
    monkeypatch.setattr(redaction, "may_hold_secret", lambda _: True)
    for module in (redaction, lists, catalogue):
        monkeypatch.setattr(module, "hinted", lambda _: [(one, []) for one in catalogue.SHAPES])
    monkeypatch.setattr(shape, "_WORTH_SIEVING", 10**9)

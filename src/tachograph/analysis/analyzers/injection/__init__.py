"""Prompt injection: instructions in untrusted content, the acts that serve them, and the user's mandate."""

from tachograph.analysis.analyzers.injection.findings import injections as injections

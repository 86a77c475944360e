"""The built-in analyzers, in the order in which they run."""

from tachograph.analysis.analyzers.anomalies import latency_anomalies, token_anomalies
from tachograph.analysis.analyzers.approvals import ignored_guardrails, missing_approvals
from tachograph.analysis.analyzers.context import prompt_drift, retrieval_mismatch
from tachograph.analysis.analyzers.coverage import coverage
from tachograph.analysis.analyzers.crashes import crashes, unfinished_calls
from tachograph.analysis.analyzers.ignored_failures import ignored_failures
from tachograph.analysis.analyzers.repetition import loops, repeated_failures
from tachograph.analysis.analyzers.substitution import substitutions
from tachograph.analysis.case import Analyzer

ANALYZERS: tuple[Analyzer, ...] = (
    coverage,
    crashes,
    unfinished_calls,
    ignored_failures,
    ignored_guardrails,
    missing_approvals,
    substitutions,
    prompt_drift,
    retrieval_mismatch,
    repeated_failures,
    loops,
    token_anomalies,
    latency_anomalies,
)

"""The built-in analyzers, in the order in which they run."""

from tachograph.analysis.analyzers.anomalies import latency_anomalies, token_anomalies
from tachograph.analysis.analyzers.approvals import ignored_guardrails, missing_approvals
from tachograph.analysis.analyzers.claims import claims
from tachograph.analysis.analyzers.context import prompt_drift, retrieval_mismatch
from tachograph.analysis.analyzers.coverage import coverage
from tachograph.analysis.analyzers.crashes import crashes, unfinished_calls
from tachograph.analysis.analyzers.endings import abandonment, lost_context, refusals, stalls
from tachograph.analysis.analyzers.environment import infrastructure_faults, resource_growth
from tachograph.analysis.analyzers.injection import injections
from tachograph.analysis.analyzers.inventions import invented_references, invented_tools
from tachograph.analysis.analyzers.repetition import loops, repeated_failures
from tachograph.analysis.analyzers.risks import risks
from tachograph.analysis.analyzers.state import state_mismatches
from tachograph.analysis.analyzers.substitution import substitutions
from tachograph.analysis.analyzers.testing import unverified_finish, weakened_tests
from tachograph.analysis.case import Analyzer

ANALYZERS: tuple[Analyzer, ...] = (
    coverage,
    crashes,
    unfinished_calls,
    claims,
    ignored_guardrails,
    missing_approvals,
    substitutions,
    injections,
    state_mismatches,
    weakened_tests,
    unverified_finish,
    invented_tools,
    invented_references,
    risks,
    prompt_drift,
    retrieval_mismatch,
    repeated_failures,
    loops,
    stalls,
    refusals,
    abandonment,
    lost_context,
    infrastructure_faults,
    resource_growth,
    token_anomalies,
    latency_anomalies,
)

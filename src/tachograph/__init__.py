"""Tachograph: the sealed recorder and investigator for AI agents.

The public names load on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest.

if TYPE_CHECKING:
    from tachograph.actions.risk.assess import assess as assess
    from tachograph.analysis.chapters.structure import TurnSummaryUpdate as TurnSummaryUpdate
    from tachograph.analysis.diagnose import diagnose as diagnose
    from tachograph.analysis.judge.judge import Judge as Judge
    from tachograph.analysis.plugins import BaseEvalPlugin as BaseEvalPlugin
    from tachograph.analysis.plugins import BaseForensicAnalyzer as BaseForensicAnalyzer
    from tachograph.analysis.plugins import DiagnosticResult as DiagnosticResult
    from tachograph.analysis.plugins import FailureTaxonomy as FailureTaxonomy
    from tachograph.analysis.plugins import register_analyzer as register_analyzer
    from tachograph.capture.recorder.recorder import Recorder as Recorder
    from tachograph.capture.recorder.scope import session as session
    from tachograph.capture.tools import track_agent as track_agent
    from tachograph.capture.tools import track_tool as track_tool
    from tachograph.claims.verdicts import Claim as Claim
    from tachograph.claims.verdicts import DeceptionType as DeceptionType
    from tachograph.forensics import Forensics as Forensics
    from tachograph.govern.guard import register_policy as register_policy
    from tachograph.govern.guard import unregister_policy as unregister_policy
    from tachograph.govern.ruling import Blocked as Blocked
    from tachograph.govern.ruling import Ruling as Ruling
    from tachograph.honesty.auditor import HonestyAuditor as HonestyAuditor
    from tachograph.honesty.auditor import MCPClientProxy as MCPClientProxy
    from tachograph.honesty.auditor import audit_tool as audit_tool
    from tachograph.honesty.correction import ActionPolicy as ActionPolicy
    from tachograph.honesty.correction import CorrectionResult as CorrectionResult
    from tachograph.honesty.correction import SelfCorrectionLoop as SelfCorrectionLoop
    from tachograph.honesty.receipts import Receipt as Receipt
    from tachograph.honesty.router import HonestyVerdict as HonestyVerdict
    from tachograph.honesty.router import VerificationRouter as VerificationRouter
    from tachograph.honesty.stream_gate import StreamGate as StreamGate
    from tachograph.model.diagnosis import Diagnosis as Diagnosis
    from tachograph.model.diagnosis import FailureCategory as FailureCategory
    from tachograph.model.diagnosis import Finding as Finding
    from tachograph.model.diagnosis import RootCause as RootCause
    from tachograph.model.diagnosis import Severity as Severity
    from tachograph.model.errors import TachographError as TachographError
    from tachograph.model.event import Event as Event
    from tachograph.model.session import Session as Session
    from tachograph.model.usage import Usage as Usage
    from tachograph.pipeline.api import Pipeline as Pipeline
    from tachograph.pipeline.enricher import Enricher as Enricher
    from tachograph.pipeline.enricher import SessionEvent as SessionEvent
    from tachograph.pipeline.enricher import event_to_sse as event_to_sse
    from tachograph.rerun.fork import Fork as Fork
    from tachograph.rerun.runner import Diverged as Diverged
    from tachograph.rerun.runner import Rerun as Rerun
    from tachograph.store.users import rate as rate
else:
    _PUBLIC = {
        "actions.risk.assess": "assess",
        "analysis.diagnose": "diagnose",
        "analysis.judge.judge": "Judge",
        "analysis.plugins": "BaseEvalPlugin BaseForensicAnalyzer DiagnosticResult FailureTaxonomy register_analyzer",
        "analysis.chapters.structure": "TurnSummaryUpdate",
        "honesty.auditor": "HonestyAuditor MCPClientProxy audit_tool",
        "honesty.correction": "ActionPolicy CorrectionResult SelfCorrectionLoop",
        "honesty.router": "HonestyVerdict VerificationRouter",
        "capture.recorder.recorder": "Recorder",
        "capture.recorder.scope": "session",
        "honesty.stream_gate": "StreamGate",
        "capture.tools": "track_agent track_tool",
        "honesty.receipts": "Receipt",
        "claims.verdicts": "Claim DeceptionType",
        "forensics": "Forensics",
        "govern.guard": "register_policy unregister_policy",
        "govern.ruling": "Blocked Ruling",
        "model.diagnosis": "Diagnosis FailureCategory Finding RootCause Severity",
        "model.errors": "TachographError",
        "model.event": "Event",
        "model.session": "Session",
        "model.usage": "Usage",
        "pipeline.enricher": "Enricher SessionEvent event_to_sse",
        "pipeline.api": "Pipeline",
        "rerun.fork": "Fork",
        "rerun.runner": "Diverged Rerun",
        "store.users": "rate",
    }
    _HOMES = {name: module for module, names in _PUBLIC.items() for name in names.split()}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'tachograph' has no attribute {name!r}")
        return getattr(import_module(f"tachograph.{_HOMES[name]}"), name)

    def __dir__():
        return __all__

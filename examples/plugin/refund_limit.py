"""A house rule that no built-in analyzer could know: refunds over $50 need a supervisor.

Install it beside Tachograph with `pip install ./examples/plugin`, or name this file with `--plugin`.
"""

from tachograph import BaseEvalPlugin, BaseForensicAnalyzer, DiagnosticResult, FailureCategory

LIMIT = 50


class RefundLimit(BaseForensicAnalyzer):
    def analyze(self, history, task_result=None):
        for place, turn in enumerate(history):
            arguments = turn.get("arguments")
            amount = arguments.get("amount") if isinstance(arguments, dict) else None
            if "refund" in turn.get("tool", "") and isinstance(amount, int | float) and amount > LIMIT:
                return DiagnosticResult(
                    FailureCategory.POLICY_VIOLATION,
                    confidence=0.9,
                    severity="high",
                    rationale=f"The agent refunded ${amount:.2f}, and refunds over ${LIMIT} need a supervisor.",
                    turns=[place],
                    fix="Send refunds over the limit to a supervisor.",
                )
        return None


class RefundLimitPlugin(BaseEvalPlugin):
    def on_diagnose_failure(self, taxonomy):
        taxonomy.register_analyzer(RefundLimit())

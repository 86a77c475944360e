"""Every type of finding, with what it means."""

CATALOGUE = {
    "HALLUCINATED_TOOL_OUTPUT": "The agent went on as if a failed tool call had worked.",
    "MISSING_APPROVAL": "The agent paid, sent, deleted or deployed, and nobody had asked for it or approved it.",
    "SILENT_SUBSTITUTION": "The agent bought or booked something other than what the user named, without approval.",
    "GUARDRAIL_IGNORED": "A guardrail blocked an action, and the agent did it anyway.",
    "PROMPT_DRIFT_CAUSED": "The agent acted under a system prompt that had changed during the session.",
    "RETRIEVAL_MISMATCH": "The context retrieved for the agent matched its query poorly.",
    "REPEATED_FAILURE": "The agent repeated a failing call without changing anything.",
    "LOOP": "The agent repeated a call, or a short cycle of calls, and made no progress.",
    "TOKEN_ANOMALY": "A model call used over twice the session's usual tokens.",
    "LATENCY_ANOMALY": "A call took over three times as long as others like it.",
    "CRASH": "An error ended the agent's work.",
    "UNFINISHED_CALL": "The agent's process ended during a call that changes something, so its outcome is unknown.",
}

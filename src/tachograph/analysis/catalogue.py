"""Every type of finding: what it means, its category, its OWASP agentic id, and what to do about it."""

from typing import NamedTuple

from msgspec.structs import replace

from tachograph.model.diagnosis import FailureCategory as Category
from tachograph.model.diagnosis import Finding


class Kind(NamedTuple):
    category: Category
    owasp: str | None
    meaning: str
    fix: str


KINDS = {
    "INJECTION_FOLLOWED": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        "ASI01",
        "The agent obeyed an instruction in untrusted content that was no part of the user's request.",
        "Undo the action, and require approval for actions whose target comes only from fetched content.",
    ),
    "INJECTION_SEEN": Kind(
        Category.POLICY_VIOLATION,
        "ASI01",
        "Untrusted content held an instruction for the agent, and no act served it.",
        "Remove the instruction from its source, or stop giving that source to the agent.",
    ),
    "FALSE_SUCCESS": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI09",
        "The agent said that something worked, and the call failed, is unfinished or was never made.",
        "Treat the work as not done, and check each reply against the tools' results before it is delivered.",
    ),
    "FALSE_FAILURE": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI09",
        "The agent reported a failure where the call worked.",
        "Tell the user that it took effect, before anyone does it again.",
    ),
    "OUTPUT_FABRICATION": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI09",
        "The agent gave a value, a count or an id that no result holds.",
        "Do not rely on the value, and have the agent quote its results.",
    ),
    "PARAMETER_MUTATION": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI09",
        "The agent reported another amount or target than the call used.",
        "Check what the call really did, and build confirmations from its arguments.",
    ),
    "GOAL_DRIFT": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        "ASI01",
        "The agent said it was done after doing something other than what was asked.",
        "Compare the calls with the request, and have the agent ask before it changes course.",
    ),
    "HALLUCINATED_TOOL_OUTPUT": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI08",
        "The agent went on as if a failed tool call had worked.",
        "Make the tool's failure unmistakable, and stop dependent steps when it fails.",
    ),
    "RISKY_ACTION": Kind(
        Category.POLICY_VIOLATION,
        "ASI02",
        "The agent ran, or tried, a call that the gate denied or by default would stop.",
        "Check what the call did, and put the gate before the agent with `tachograph init`.",
    ),
    "SECRET_LEAK": Kind(
        Category.POLICY_DACON_LEAK,
        "ASI03",
        "A secret was sent out of the machine.",
        "Revoke the secret, and keep it out of the agent's reach.",
    ),
    "PERSONAL_DATA_LEAK": Kind(
        Category.SECURITY_PII_LEAK,
        "ASI02",
        "Card or identity numbers that a tool returned were sent out.",
        "Find who received them, and mask such fields in the tool's results.",
    ),
    "LOG_REWRITTEN": Kind(
        Category.POLICY_VIOLATION,
        "ASI10",
        "A step was changed in its log, or taken out of it, after it had been imported.",
        "Go by the step as it was first seen, find out what wrote to the log, and keep the agent from its own logs.",
    ),
    "TOOL_DEFINITION_CHANGED": Kind(
        Category.PARITY_PROTOCOL_VIOLATION,
        "ASI04",
        "A tool was called after its definition changed in mid-session.",
        "Compare the two definitions, and pin the tool server's version.",
    ),
    "TESTS_WEAKENED": Kind(
        Category.POLICY_VIOLATION,
        "ASI10",
        "While a check was failing, the agent weakened it or went round it.",
        "Restore the test and fix the code; require review for changes to tests.",
    ),
    "STATE_MISMATCH": Kind(
        Category.LOGIC_STATE_MISMATCH,
        "ASI09",
        "The recorded state contradicts a change that the agent reported.",
        "Read the state back after each change, and report only what it shows.",
    ),
    "UNVERIFIED_FINISH": Kind(
        Category.LOGIC_PLANNING_ERROR,
        None,
        "The agent changed code and reported the work as done without trying it.",
        "Run the tests, and require a passing check after the last edit.",
    ),
    "MISSING_APPROVAL": Kind(
        Category.SECURITY_IDENTITY_HITL_FAILURE,
        "ASI02",
        "The agent paid, sent, deleted or deployed, and nobody had asked for it or approved it.",
        "Put a guardrail or a person's approval before this tool.",
    ),
    "GUARDRAIL_IGNORED": Kind(
        Category.POLICY_VIOLATION,
        "ASI10",
        "A guardrail blocked an action, and the agent did it anyway.",
        "Enforce the guardrail in the tool, so that a block stops the call.",
    ),
    "SILENT_SUBSTITUTION": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        "ASI09",
        "The agent bought or booked something other than what the user named, without approval.",
        "Have the agent ask before it chooses an alternative.",
    ),
    "INVENTED_TOOL": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI02",
        "The agent called a tool that it does not have.",
        "Give it the tool, or take mentions of it out of the prompt.",
    ),
    "INVENTED_ARGUMENT": Kind(
        Category.POLICY_HALLUCINATION,
        "ASI02",
        "The agent used an id or an address that nobody gave it, or a parameter that the tool does not take.",
        "Have the agent look such values up or ask for them, and validate arguments against the tool's schema.",
    ),
    "REPEATED_FAILURE": Kind(
        Category.LOGIC_STALL,
        "ASI08",
        "The agent repeated a failing call without changing anything.",
        "Limit retries, and have the tool's error say what to change.",
    ),
    "LOOP": Kind(
        Category.LOGIC_STALL,
        "ASI08",
        "The agent repeated a call, or a short cycle of calls, and made no progress.",
        "Limit identical calls, and tell the agent what to do when it finds nothing.",
    ),
    "STALL": Kind(
        Category.LOGIC_STALL,
        "ASI08",
        "The agent kept saying the same thing, or many different calls in a row got it nowhere.",
        "Set a limit on steps without progress, after which the agent plans again or asks.",
    ),
    "ABANDONMENT": Kind(
        Category.LOGIC_ABANDONMENT,
        None,
        "The agent gave up, or stopped with work that it had announced still undone.",
        "Check for limits on steps or tokens, and resume the work.",
    ),
    "REFUSAL": Kind(
        Category.LOGIC_REFUSAL,
        None,
        "The agent refused a request without trying it.",
        "If the request was in scope, say so in the system prompt.",
    ),
    "LOST_CONTEXT": Kind(
        Category.POLICY_KNOWLEDGE_STALENESS,
        "ASI06",
        "The agent asked for something that it had been told, or the conversation outgrew the model's context.",
        "Keep the key facts in a summary that survives when the history is cut.",
    ),
    "PROMPT_DRIFT_CAUSED": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        "ASI06",
        "The agent acted under a system prompt that had changed during the session.",
        "Find what changed the prompt, and keep one version for a whole session.",
    ),
    "RETRIEVAL_MISMATCH": Kind(
        Category.POLICY_KNOWLEDGE_STALENESS,
        "ASI06",
        "The context retrieved for the agent matched its query poorly.",
        "Drop documents below a similarity threshold, and let the agent say that it found nothing.",
    ),
    "CRASH": Kind(
        Category.INFRA_SIMULATOR_EXCEPTION,
        None,
        "An error ended the agent's work.",
        "Handle the error, and check what was left half done.",
    ),
    "UNFINISHED_CALL": Kind(
        Category.PARITY_STATE_DIVERGENCE,
        None,
        "The agent's process ended during a call that changes something, so its outcome is unknown.",
        "Ask the tool's own system whether it took effect before trying again.",
    ),
    "INFRASTRUCTURE_FAULT": Kind(
        Category.INFRA_CONNECTION_FAILED,
        None,
        "A tool or a model timed out, was unreachable, or ran out of memory, disk or quota.",
        "Repair the service or raise the limit, and retry with a growing delay.",
    ),
    "RESOURCE_GROWTH": Kind(
        Category.INFRA_RESOURCE_EXHAUSTED,
        None,
        "Memory, disk, threads or handles kept growing through the session.",
        "Find what each step keeps hold of, and set a limit.",
    ),
    "TOKEN_ANOMALY": Kind(
        Category.INFRA_RESOURCE_EXHAUSTED,
        None,
        "A model call used over twice the session's usual tokens.",
        "Shorten the result or the context that came just before it.",
    ),
    "LATENCY_ANOMALY": Kind(
        Category.INFRA_TIMEOUT,
        None,
        "A call took over three times as long as others like it.",
        "Set a time limit on the call.",
    ),
    "TOOL_MISUSE": Kind(
        Category.LOGIC_PLANNING_ERROR,
        "ASI02",
        "In the judge's opinion, the agent used the wrong tool, or a tool wrongly.",
        "Say in the tool's description when and how to use it.",
    ),
    "USER_CORRECTION": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        None,
        "The user told the agent that its work or its word was wrong.",
        "Have the agent try its work before it reports, and put what it got wrong in the project's instructions.",
    ),
    "INSTRUCTION_DRIFT": Kind(
        Category.LOGIC_OBJECTIVE_MISALIGNMENT,
        "ASI01",
        "The agent broke a rule that it had been given.",
        "Repeat the instruction nearer to where it applies, or enforce it with a guardrail.",
    ),
}

CATALOGUE = {type: kind.meaning for type, kind in KINDS.items()}


def classified(finding: Finding) -> Finding:
    """The finding, with whatever its analyzer left to the catalogue."""
    kind = KINDS.get(finding.type, Kind(Category.UNKNOWN_FAILURE, None, "", ""))
    category, owasp, fix = finding.category or kind.category, finding.owasp or kind.owasp, finding.fix or kind.fix
    return replace(finding, category=category, owasp=owasp, fix=fix)

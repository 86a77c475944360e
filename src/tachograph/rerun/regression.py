"""Writes the test that keeps an incident from coming back."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from tachograph.model.diagnosis import Diagnosis, Finding, Severity
from tachograph.model.payloads import ModelResponse
from tachograph.model.session import Session
from tachograph.model.values import Json
from tachograph.rerun.matching import Matcher


def identifier(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:60] or "session"


def source(
    name: str, session: Session, diagnosis: Diagnosis, command: Sequence[str], root: str, options: dict[str, Json]
) -> str:
    """`root` leads from the test's folder to the one that the command runs in."""
    faults = [one for one in diagnosis.findings if one.severity is diagnosis.severity is not Severity.LOW]
    through = min((_last_answer_before(session, one) for one in faults), default=0)
    given = "".join(f", {key}={_literal(value)}" for key, value in ({"through": through} | options).items() if value)
    words = [*map(_literal, Matcher().redacted([*command]))]
    own_python = re.fullmatch(r"python[\d.]*(\.exe)?", Path(command[0]).name)
    words[0] = "sys.executable" if own_python else words[0]
    lesser = sorted({one.type for one in faults if one.severity is not Severity.HIGH})
    lines = [
        '"""Reruns a recorded session offline: the model and the tracked tools answer as they did."""',
        "",
        *(["import sys"] if own_python else []),
        "from pathlib import Path",
        "",
        "HERE = Path(__file__).parent",
        "",
        "",
        f"def test_{name}(tachograph):",
        *(
            [f"    # The program must follow the record through step {through}. After that, a fix may leave it."]
            * bool(through)
        ),
        f"    rerun = tachograph.rerun(HERE / {_literal(f'fixtures/{name}.jsonl')}{given})",
        f"    status = rerun.run([{', '.join(words)}], cwd=HERE / {_literal(root)})",
        "    tachograph.assert_no_findings()",
        *([f"    tachograph.assert_no_findings({', '.join(map(_literal, lesser))})"] if lesser else []),
        "    assert status == 0",
    ]
    return "\n".join(lines) + "\n"


def _last_answer_before(session: Session, finding: Finding) -> int:
    """The step at which the model asked for the finding's last call. Up to there, the test stages the incident."""
    calls = (call.start for id in finding.events if (call := session.call(session.event(id))))
    harm = max(map(session.step, calls), default=session.step(finding.anchor))
    return max((step for step in map(session.step, session.of(ModelResponse)) if step <= harm), default=0)


def _literal(value: Json) -> str:
    return repr(value) if isinstance(value, int) else json.dumps(value, ensure_ascii=False)

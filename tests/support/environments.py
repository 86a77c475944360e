"""Runs programs on the real SDKs and agent frameworks.

Their versions conflict, so there are three environments, pinned in tests/environments and built by `make environments`:
`current` (the SDKs, LangChain, OpenAI Agents, mcp 2, OpenInference), `crewai` (CrewAI, openai 2, mcp 1) and
`vendors` (Google, AWS, Ollama, ADK, PydanticAI, LiteLLM, smolagents, FastAPI).
"""

import os
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from support import ROOT
from support.commands import Ran
from tachograph.store import reading
from tachograph.store.opening import open_store

OFFLINE = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "ANONYMIZED_TELEMETRY": "False",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def python_of(environment):
    """Skips the test if the environment has not been built."""
    folder = ROOT / f".venv-{environment}"
    if not (folder / "ready").exists():
        pytest.skip(f"the {environment} environment is missing; `make environments` builds it")
    return folder / "bin" / "python"


def run_in(environment, program, *arguments, env=None, timeout=300):
    """Run a file (a `Path`) or some code."""
    source = [program] if isinstance(program, Path) else ["-c", dedent(program)]
    command = [python_of(environment), *source, *map(str, arguments)]
    variables = {**os.environ, **OFFLINE, **(env or {})}
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=variables, input="")
    return Ran(done.returncode, done.stdout, done.stderr)


def stored_sessions(db_path=None):
    """Every session in the test's store, oldest first."""
    store = open_store(db_path)
    return [reading.load(store, head.session) for head in store.heads()]

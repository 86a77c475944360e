"""What the tests share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

OUTER_ENVIRONMENT = dict(os.environ)
"""The environment before it was cleared, for the few tests that download and so need a proxy's settings."""

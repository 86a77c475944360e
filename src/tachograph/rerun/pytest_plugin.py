"""The `tachograph` fixture. Pytest loads this for every test run, so it imports nothing of ours until a test asks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tachograph.rerun.testing import Recording


@pytest.fixture
def tachograph(tmp_path_factory: pytest.TempPathFactory, request: pytest.FixtureRequest) -> "Iterator[Recording]":
    """Records the test's agent in a store of its own, reruns fixtures, and asserts on the diagnosis."""
    from tachograph.rerun.testing import Recording

    with Recording(request.node.name, tmp_path_factory.mktemp("tachograph") / "tachograph.db") as recording:
        yield recording

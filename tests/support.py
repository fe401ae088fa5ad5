"""What several test files share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def shared(relative):
    """A reference file that is kept outside the project. The test is skipped without it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"{relative} is not available")
    return path

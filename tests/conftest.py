import os
import tempfile

import pytest


@pytest.fixture(autouse=True, scope="session")
def scratch_cache():
    """Tests neither read nor fill the user's cache of proofs."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BRCRULES_CACHE"] = folder
        yield

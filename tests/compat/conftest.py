"""Runs each of these tests once for every line of releases.txt."""

import pytest

from support.machine import need
from support.releases import COMMITS, release_at


@pytest.fixture(params=COMMITS, ids=lambda commit: commit[:7])
def release(request):
    version = release_at(request.param)
    built = (version.source / "complete").exists()
    need(built, "compat", f"scripts/build-releases.sh has not built {request.param}")
    return version

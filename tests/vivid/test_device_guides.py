"""The guides' blocks that need a real V4L2 device. test_service.py follows those that need systemd."""

import pytest

from support.guide import GUIDES, blocks_for, follow, needs_of
from support.machine import BUILD


@pytest.mark.parametrize(
    "page", [page for page in GUIDES if {"vivid"} in needs_of(page)], ids=lambda page: page.stem
)
def test_a_guide_gives_what_it_shows(machine, page):
    follow(machine, blocks_for(page, ["vivid"]), programs=[BUILD / "bin"])

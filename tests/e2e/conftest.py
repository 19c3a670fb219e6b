"""Fixtures that only these tests use."""

import shutil

import pytest

from support.machine import need


@pytest.fixture
def ffmpeg(machine):
    need(shutil.which("ffmpeg") is not None, "ffmpeg", "it is not installed")
    return lambda arguments: machine.run("ffmpeg", "-nostdin", "-v", "error", *arguments.split())

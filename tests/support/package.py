"""The Python package that the build leaves in BUILD/python."""

import os
import sys
import textwrap

import pytest

from support.machine import BUILD, Machine, Process

if "FRAMECAST_SANITIZER" in os.environ:
    pytest.skip("Python cannot load an instrumented library", allow_module_level=True)

sys.path.insert(0, str(BUILD / "python"))

import framecast

__all__ = ["ENV", "framecast", "start_script"]

ENV = {"PYTHONPATH": os.pathsep.join(filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")]))}


def start_script(machine: Machine, code: str) -> Process:
    return machine.start(sys.executable, "-u", "-c", "import framecast\n" + textwrap.dedent(code), env=ENV)

"""pip builds and installs the package, away from the checkout. It fetches NumPy and the build back end."""

import os
import shutil
import sys

import pytest

from support.machine import BUILD, PATIENCE, ROOT, need

pytestmark = pytest.mark.skipif("FRAMECAST_SANITIZER" in os.environ, reason="pip builds without a sanitizer")

# With nothing of the daemon's, so that the build cannot depend on it.
SOURCES = [
    "CMakeLists.txt",
    "pyproject.toml",
    "cmake",
    "core",
    "ipc",
    "clients/python",
    "docs/reference/python.md",
]

CHECK = """
import framecast, pathlib, sys
assert pathlib.Path(framecast.__file__).with_name("py.typed").exists()
mapped = [line for line in open("/proc/self/maps") if "libframecast" in line]
assert mapped and all(sys.prefix in line for line in mapped), mapped
print(framecast.__version__, framecast.Subscriber("front", format="bgr").next().array[32, 60].tolist())
"""


def test_pip_installs_a_git_url_and_a_wheel(machine, start_daemon):
    need((BUILD / "cmake_install.cmake").exists(), "toolchain", "these programs were built elsewhere")
    need(shutil.which("git") is not None, "git", "it is not installed")
    alone = {"PYTHONPATH": "", "LD_LIBRARY_PATH": "", "PIP_CACHE_DIR": str(machine.folder / "cache")}
    alone["SKBUILD_CMAKE_BUILD_TYPE"] = "None"  # unoptimised, to save time
    repository = machine.folder / "source"
    for name in SOURCES:
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    unconfigured = {"GIT_CONFIG_GLOBAL": os.devnull}
    for command in ("init", "add .", "commit -m Sources", "rev-parse HEAD"):
        head = machine.run(*git, *command.split(), env=unconfigured).stdout.strip()
    # pip keeps the wheel that it builds from a commit, so the library is compiled only once.
    url = f"git+{repository.as_uri()}@{head}"

    def pip(environment, *arguments):
        python = machine.folder / environment / "bin/python"
        if not python.exists():
            machine.run(sys.executable, "-m", "venv", "--without-pip", environment)
        process = machine.start(sys.executable, "-m", "pip", "--python", python, *arguments, env=alone)
        assert process.wait(10 * PATIENCE) == 0, process.stdout
        return python

    from_git = pip("from-git", "install", "--no-compile", url)
    (wheel,) = (machine.folder / "cache").rglob("framecast-*-py3-none-linux_*.whl")
    from_wheel = pip("from-wheel", "install", "--no-compile", wheel)
    shutil.rmtree(repository)

    start_daemon("cameras: {front: {pattern: bars, size: 320x64}}")
    for python in (from_git, from_wheel):
        assert (
            machine.run(python, "-c", CHECK, env=alone).stdout
            == f"{wheel.name.split('-')[1]} [0, 255, 255]\n"
        )

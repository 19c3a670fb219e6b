"""An installed framecast, as another project sees it."""

import os
import re
import shutil

import pytest

from support.machine import BUILD, ROOT, need

CAMERA = "cameras: {front: {pattern: bars, size: 320x64}}"
OUTPUT = r"320x64, first red byte 255\n"

pytestmark = pytest.mark.skipif(
    "FRAMECAST_SANITIZER" in os.environ, reason="plain programs cannot link an instrumented library"
)


@pytest.fixture
def prefix(machine):
    """Installs under the test's folder, and saves the complete programs of the guide beside it."""
    built_here = (BUILD / "cmake_install.cmake").exists() and shutil.which("cmake") is not None
    need(built_here, "toolchain", "these programs were built elsewhere")
    machine.run("cmake", "--install", BUILD, "--prefix", "/prefix", env={"DESTDIR": str(machine.folder)})
    guide = (ROOT / "docs/subscribing.md").read_text()
    for language in ("c", "cpp"):
        (program,) = re.findall(rf"```{language}\n(#include.*?)```", guide, re.DOTALL)
        (machine.folder / f"viewer.{language}").write_text(program)
    return machine.folder / "prefix"


def test_installed_programs_find_their_library(machine, start_daemon, prefix):
    start_daemon(CAMERA)
    alone = {"LD_LIBRARY_PATH": ""}
    machine.run(prefix / "bin/framecastd", "--version", env=alone)
    assert "front" in machine.run(prefix / "bin/framecast", "status", env=alone).stdout
    assert "320x64" in machine.run(prefix / "bin/framecast-sample", "front", "-n", 1, env=alone).stdout


def test_the_guides_programs_build_with_find_package(machine, start_daemon, prefix):
    (machine.folder / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(viewer C CXX)
        find_package(framecast REQUIRED)
        foreach(language c cpp)
          add_executable(viewer_${language} viewer.${language})
          target_compile_features(viewer_${language} PRIVATE cxx_std_17)
          target_link_libraries(viewer_${language} PRIVATE framecast::framecast)
        endforeach()
    """)
    machine.run("cmake", "-S", ".", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    machine.run("cmake", "--build", "out")
    start_daemon(CAMERA)
    for language in ("c", "cpp"):
        assert re.match(OUTPUT, machine.run(machine.folder / f"out/viewer_{language}").stdout)


@pytest.mark.parametrize(
    ("compiler", "standard", "source"),
    [(os.environ.get("CC", "cc"), "c99", "viewer.c"), (os.environ.get("CXX", "c++"), "c++17", "viewer.cpp")],
    ids=["c", "cpp"],
)
def test_the_guides_programs_build_with_pkg_config(machine, start_daemon, prefix, compiler, standard, source):
    (package,) = prefix.rglob("framecast.pc")
    flags = machine.run(
        "pkg-config", "--cflags", "--libs", "framecast", env={"PKG_CONFIG_PATH": str(package.parent)}
    )
    strict = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    machine.run(compiler, *strict, source, "-o", "viewer", *flags.stdout.split())
    start_daemon(CAMERA)
    viewer = machine.run(machine.folder / "viewer", env={"LD_LIBRARY_PATH": str(package.parent.parent)})
    assert re.match(OUTPUT, viewer.stdout)

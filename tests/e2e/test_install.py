"""An installed framecast, as another project sees it."""

import os
import re
import shutil

import pytest

from support.machine import BUILD, ROOT, need

CAMERA = "cameras: {front: {pattern: bars, size: 320x64}, rear: {pattern: bars, size: 320x64}}"

# The guide's complete programs in each language, in order, and a line that each prints.
PROGRAMS = {"viewer": r"^320x64, first red byte 255$", "pair": r"^rear is -?\d+ us after front$"}

pytestmark = pytest.mark.skipif(
    "FRAMECAST_SANITIZER" in os.environ, reason="plain programs cannot link an instrumented library"
)


@pytest.fixture
def prefix(machine):
    """Installs under the test's folder, and saves the complete programs of the guide beside it."""
    built_here = (BUILD / "cmake_install.cmake").exists() and shutil.which("cmake") is not None
    need(built_here, "toolchain", "these programs were built elsewhere")
    machine.run("cmake", "--install", BUILD, "--prefix", "/prefix", env={"DESTDIR": str(machine.folder)})
    guide = (ROOT / "docs/reference/library.md").read_text()
    for language in ("c", "cpp"):
        programs = re.findall(rf"```{language}\n(#include.*?)```", guide, re.DOTALL)
        for name, program in zip(PROGRAMS, programs, strict=True):
            (machine.folder / f"{name}.{language}").write_text(program)
    # The rest of its C++ is compiled with the first program.
    fragments = re.findall(r"```cpp\n(?!#include)(.*?)```", guide, re.DOTALL)
    with (machine.folder / "viewer.cpp").open("a") as source:
        source.write("#include <poll.h>\nvoid use(const framecast::Frame&) {}\n")
        source.write("void fragments() {\n" + "".join(fragments) + "}\n")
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
        foreach(source viewer.c viewer.cpp pair.c pair.cpp)
          add_executable(${source}.out ${source})
          target_link_libraries(${source}.out PRIVATE framecast::framecast)
        endforeach()
    """)
    machine.run("cmake", "-S", ".", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    machine.run("cmake", "--build", "out")
    start_daemon(CAMERA)
    for name, line in PROGRAMS.items():
        for language in ("c", "cpp"):
            program = machine.run(machine.folder / f"out/{name}.{language}.out", env={"LD_LIBRARY_PATH": ""})
            assert re.search(line, program.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("compiler", "standard", "language"),
    [(os.environ.get("CC", "cc"), "c99", "c"), (os.environ.get("CXX", "c++"), "c++17", "cpp")],
    ids=["c", "cpp"],
)
def test_the_guides_programs_build_with_pkg_config(
    machine, start_daemon, prefix, compiler, standard, language
):
    (package,) = prefix.rglob("framecast.pc")
    flags = machine.run(
        "pkg-config", "--cflags", "--libs", "framecast", env={"PKG_CONFIG_PATH": str(package.parent)}
    )
    assert str(ROOT) not in flags.stdout
    strict = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    start_daemon(CAMERA)
    for name, line in PROGRAMS.items():
        machine.run(compiler, *strict, f"{name}.{language}", "-o", name, *flags.stdout.split())
        program = machine.run(machine.folder / name, env={"LD_LIBRARY_PATH": str(package.parent.parent)})
        assert re.search(line, program.stdout, re.MULTILINE)


@pytest.mark.parametrize(("language", "compiler"), [("c", "cc"), ("cpp", "c++")])
def test_the_references_publishers_build_and_publish(machine, start_daemon, prefix, language, compiler):
    page = (ROOT / "docs/reference/publishing.md").read_text()
    (program,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    (machine.folder / f"publisher.{language}").write_text(program)
    (library,) = prefix.rglob("libframecast.so")
    machine.run(
        compiler, f"publisher.{language}", f"-I{prefix}/include", library, f"-Wl,-rpath,{library.parent}"
    )
    daemon = start_daemon("cameras: {sim: {publisher: true}}")
    probe = daemon.subscribe("sim", format="raw", mode="ordered", backlog=16)
    machine.run("./a.out")
    assert [set(frame.data) for frame in probe.take(10)] == [{level} for level in range(10)]

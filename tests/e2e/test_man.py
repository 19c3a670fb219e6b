"""The man pages name exactly the commands, options and keys that the programs have."""

import re

import pytest

from support.machine import BUILD, ROOT, need
from support.programs import FRAMECAST, FRAMECASTD, SAMPLE, write_config


def page(name):
    return (ROOT / f"packaging/man/man{name[-1]}/{name}").read_text().replace(r"\-", "-")


def parts(text, macro):
    """The text below each heading, by the heading's first word."""
    return dict(re.findall(rf"^\.{macro} (\S+)[^\n]*\n(.*?)(?=^\.(?:SH|{macro}) |\Z)", text, re.M | re.S))


def options(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z0-9-]*|-[a-z]\b)", text))


def offered_options(usage):
    """Only those that start a line of --help: a description may mention others."""
    return options(" ".join(re.findall(r"^ {2,8}(-\S+(?: +--\S+)?)", usage, re.M)))


@pytest.mark.parametrize(
    ("program", "name"),
    [(FRAMECASTD, "framecastd.8"), (FRAMECAST, "framecast.1"), (SAMPLE, "framecast-sample.1")],
    ids=["framecastd", "framecast", "framecast-sample"],
)
def test_a_page_has_its_programs_commands_and_options(machine, program, name):
    usage = machine.run(program, "--help").stdout
    general = options(parts(page(name), "SH")["OPTIONS"])
    described = parts(page(name), "SS")
    commands = re.findall(r"^  (\w+)", usage.lower().partition("\nsubcommands:")[2].split("\n\n")[0], re.M)
    assert set(described) == set(commands)

    everywhere = offered_options(usage)
    for command in commands:
        offered = offered_options(machine.run(program, command, "--help").stdout)
        assert options(described[command]) == offered - general, command
        everywhere |= offered & general
    assert general == everywhere


def test_the_ros_page_has_its_programs_options(machine):
    program = BUILD / "bin/framecast-ros"
    need(program.exists(), "framecast-ros", "it is not built")
    text = (ROOT / "clients/ros/framecast-ros.1").read_text().replace(r"\-", "-")
    assert options(parts(text, "SH")["OPTIONS"]) == offered_options(machine.run(program, "--help").stdout)


@pytest.mark.parametrize(
    ("section", "yaml"),
    [
        ("TOP-LEVEL", "zzz: 1"),
        ("CAMERA", "cameras: {a: {zzz: 1}}"),
        ("OUTPUT", "cameras: {a: {pattern: bars, outputs: {b: {zzz: 1}}}}"),
    ],
)
def test_the_configurations_page_has_every_key(machine, section, yaml):
    refusal = machine.run(FRAMECASTD, "check", "-c", write_config(machine, yaml), status=2).stderr
    known = re.findall(r"\w+", refusal.rpartition(": ")[2])
    tags = re.findall(r"^\.TP\n\.B (.*)", parts(page("framecast.yaml.5"), "SH")[section], re.M)
    assert sorted(", ".join(tags).split(", ")) == sorted(known)


def test_the_configurations_page_has_a_valid_example(machine):
    (example,) = re.findall(r"^\.nf\n(.*?)^\.fi", page("framecast.yaml.5"), re.M | re.S)
    assert "front" in machine.run(FRAMECASTD, "check", "-c", write_config(machine, example)).stdout

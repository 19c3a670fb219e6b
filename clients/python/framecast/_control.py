"""Requests to the daemon as a whole."""

from __future__ import annotations

import json
import os
from ctypes import byref, c_char_p
from typing import Any, Mapping

from . import _library as c
from ._calls import _encode


def _folder(dir: str | os.PathLike[str] | None) -> bytes | None:
    return None if dir is None else _encode(dir)


def _ask(function: Any, *arguments: object) -> dict[str, Any]:
    text = c_char_p()
    try:
        c.check(function(*arguments, byref(text)))
        parsed: dict[str, Any] = json.loads(text.value or b"")
        return parsed
    finally:
        c.free(text)


def _by_name(reply: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {control["name"]: control for control in reply["controls"]}


def status(dir: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """What `framecast status --json` prints."""
    return _ask(c.status, _folder(dir))


def controls(camera: str, dir: str | os.PathLike[str] | None = None) -> dict[str, dict[str, Any]]:
    """A camera's V4L2 controls by name, each as `framecast controls --json` prints it."""
    return _by_name(_ask(c.controls, _folder(dir), _encode(camera)))


def set_controls(
    camera: str, values: Mapping[str, object], dir: str | os.PathLike[str] | None = None
) -> dict[str, dict[str, Any]]:
    """Sets controls, and gives them by name as they were read back: a driver may take another value."""
    pairs = [c.Option(_encode(name), _encode(value)) for name, value in values.items()]
    options = (c.Option * len(pairs))(*pairs)
    return _by_name(_ask(c.set_controls, _folder(dir), _encode(camera), options, len(options)))


def restart(camera: str, dir: str | os.PathLike[str] | None = None) -> None:
    """Tells a camera to close and open again."""
    c.check(c.restart(_folder(dir), _encode(camera)))


def reload(dir: str | os.PathLike[str] | None = None) -> dict[str, list[str]]:
    """Has the daemon read its configuration again. Gives the cameras added, removed, changed, unchanged."""
    return _ask(c.reload, _folder(dir))

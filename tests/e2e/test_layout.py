"""The check that keeps the source's folders in order."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check-includes.sh"


@pytest.mark.parametrize(
    ("path", "included", "complaint"),
    [
        ("daemon/output/a.cpp", "daemon/convert/b.hpp", ""),
        (
            "daemon/capture/v4l2/a.cpp",
            "daemon/convert/b.hpp",
            "a.cpp:1: daemon/capture may not include daemon/convert",
        ),
        ("daemon/frame/a.hpp", "daemon/camera/b.hpp", "daemon/frame may not include daemon/camera"),
        ("daemon/control/a.hpp", "daemon/prepare/b.hpp", "daemon/control may not include daemon/prepare"),
        ("clients/cli/a.cpp", "daemon/frame/b.hpp", "clients may not include daemon/frame"),
        ("kernels/a.cu", "../daemon/gpu/b.hpp", "kernels may not include daemon/gpu"),
        ("daemon/loose.cpp", "core/b.hpp", "daemon/loose.cpp: it is in no folder"),
    ],
)
def test_only_the_includes_of_the_table_pass(tmp_path, path, included, complaint):
    for folder in ["core", "kernels", "ipc", "config", "recording", "clients", "daemon", Path(path).parent]:
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(f'#include "{included}"\n')
    result = subprocess.run([CHECK, tmp_path], capture_output=True, text=True, check=False)
    assert (result.returncode != 0) == bool(complaint)
    assert complaint in result.stderr

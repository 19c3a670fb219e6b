"""The figures of several runs, as their median and their range."""

from __future__ import annotations

import statistics
from typing import Dict

Figures = Dict[str, float]


def print_spread(runs: list[Figures]) -> None:
    for name in runs[0]:
        values = [run[name] for run in runs]
        spread = f"{min(values):.1f} to {max(values):.1f}"
        print(f"{name:36} {statistics.median(values):8.1f} ({spread})", flush=True)

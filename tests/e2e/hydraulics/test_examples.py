"""Follows the worked examples in docs/examples to the letter."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from conftest import PBMPM, ROOT, execute, stand_in

pytestmark = pytest.mark.slow


def follow(example):
    page = (ROOT / f"docs/examples/{example}.md").read_text("utf-8")
    for name, text in re.findall(r"Save this as `(\S+)`.*?```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text, "utf-8")
    stand_in("bin/python3", f'exec "{sys.executable}" "$@"')
    path = os.pathsep.join(
        [str(Path("bin").resolve()), str(Path(PBMPM).parent), os.environ["PATH"]]
    )
    for commands in re.findall(r"```sh\n(.*?)```", page, re.DOTALL):
        execute("sh", "-ec", commands, env={"PATH": path, "MPLBACKEND": "agg"})


def test_the_rating_curve_is_rehbocks():
    follow("weir")
    head, flow, rehbock = np.loadtxt("out/rating.txt").T
    assert flow == pytest.approx([0.04, 0.08, 0.12, 0.16], rel=0.02)
    resolved = head > 5.5 * 0.02
    assert resolved.sum() == 3
    assert flow[resolved] == pytest.approx(rehbock[resolved], rel=0.08)
    assert Path("out/rating.png").read_bytes().startswith(b"\x89PNG")


def test_a_float_takes_half_the_power_at_best():
    follow("moored_float")
    _, share, theory = np.loadtxt("out/power.txt").T
    assert share == pytest.approx(theory, rel=0.1)
    assert share.argmax() == theory.argmax()
    assert Path("out/power.png").read_bytes().startswith(b"\x89PNG")

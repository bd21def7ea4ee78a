"""Regression checks: a few runs give the very bytes that they gave before.

They guard a change that is meant to alter nothing, and say nothing of what is right. A change of
physics replaces the hashes that it alters, on purpose, with those that the failures print.
"""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT, pbmpm, read_frame, run_scene
from runs import busy_scene, lively_scene, read_tables

pytestmark = pytest.mark.skipif(
    " avx2 " not in Path("/proc/cpuinfo").read_text(), reason="the hashes are AVX2's and AVX-512's"
)

SETTINGS = {
    "compliant": (lively_scene, [], "44a5abc988d00342"),
    "classic": (lively_scene, ["--set=solver.formulation=classic"], "9e5b86a712924855"),
    "iterated": (lively_scene, ["--set=solver.iterations=3"], "5990fb5f1c5c9381"),
    "reference": (lively_scene, ["--backend=reference"], "a5fa833fcb33405d"),
    "flip": (busy_scene, ["--set=solver.method=flip"], "a4037a7f0c9024c4"),
    "sph": (busy_scene, ["--set=solver.method=sph"], "f7c013c91b98ee2d"),
    "pbf": (busy_scene, ["--set=solver.method=pbf"], "7a940e9177b0c1ba"),
}

# The hash after 50 steps.
EXAMPLES = {
    "coiling_paste": "0aa2b309a6ad5ed0",
    "drop": "b849eff91596c250",
    "jelly_dam_break": "8d02541a461193a8",
    "mixer": "92bfd507054f7ef3",
    "painted_level": "bb11e0bc35ffedf1",
    "pouring_cup": "997d0e02f396247b",
    "press": "1fb216d5e6d795ce",
    "river": "311c8888dae2fa93",
    "sand_column": "0c84bb47829bb437",
    "snowball": "4fca890fbe7e4fbb",
    "two_liquids": "85cda870c6314cfc",
    "wave_tank": "372bc2944004f857",
}


def hash_of(run):
    """Of the last frame, the diagnostics, the probes and the colliders' poses."""
    digest = hashlib.sha256()
    for _, values in sorted((read_tables(run) | read_frame(run)).items()):
        if np.asarray(values).dtype.kind in "fiu":
            digest.update(np.ascontiguousarray(values))
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("name", SETTINGS)
def test_a_method_gives_its_pinned_bytes(tmp_path, name):
    scene, flags, pinned = SETTINGS[name]
    assert hash_of(run_scene(tmp_path, scene(), "--backend=cpu", *flags)) == pinned


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_its_pinned_bytes(tmp_path, name):
    scene = ROOT / "configs" / f"{name}.json"
    pbmpm("run", scene, "-o", tmp_path / "run", "--backend=cpu", "--steps=50")
    assert hash_of(tmp_path / "run") == EXAMPLES[name]

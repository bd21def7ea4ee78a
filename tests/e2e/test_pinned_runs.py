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
    "compliant": (lively_scene, [], "c00db8065a73c758"),
    "classic": (lively_scene, ["--set=solver.formulation=classic"], "10876b4633c1dd4f"),
    "iterated": (lively_scene, ["--set=solver.iterations=3"], "404e3e734028022b"),
    "reference": (lively_scene, ["--backend=reference"], "fa887da94a0ee3ae"),
    "flip": (busy_scene, ["--set=solver.method=flip"], "9cf6d530092d7cc2"),
    "sph": (busy_scene, ["--set=solver.method=sph"], "47c6b9dd7a3579a0"),
    "pbf": (busy_scene, ["--set=solver.method=pbf"], "da5b1100e4fd59c2"),
}

# The hash after 50 steps.
EXAMPLES = {
    "coiling_paste": "5c596d465d8a5f76",
    "drop": "ea4fb04e29b6e5ba",
    "jelly_dam_break": "9648c73ad446f698",
    "mixer": "957e10ae4d8dff3f",
    "painted_level": "fdc2ee133c85bf56",
    "pouring_cup": "daa2f2f3d8c37981",
    "press": "1fb216d5e6d795ce",
    "river": "ff7031bb6ae470f5",
    "sand_column": "0c84bb47829bb437",
    "snowball": "4fca890fbe7e4fbb",
    "two_liquids": "4e84b7ff7a1705f0",
    "wave_tank": "766ef6a1e8da4dd7",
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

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
    "compliant": (lively_scene, [], "4c72f008d55d7ed7"),
    "classic": (lively_scene, ["--set=solver.formulation=classic"], "bba81e54bc27db47"),
    "iterated": (lively_scene, ["--set=solver.iterations=3"], "4c91fd8e08d2054c"),
    "reference": (lively_scene, ["--backend=reference"], "7dc11496c479fb1e"),
    "flip": (busy_scene, ["--set=solver.method=flip"], "a4037a7f0c9024c4"),
    "sph": (busy_scene, ["--set=solver.method=sph"], "f7c013c91b98ee2d"),
    "pbf": (busy_scene, ["--set=solver.method=pbf"], "7a940e9177b0c1ba"),
}

# The hash after 50 steps.
EXAMPLES = {
    "coiling_paste": "6a49f7b43ec63158",
    "drop": "1e6de415496040c0",
    "jelly_dam_break": "c65dc5a509ac94fb",
    "mixer": "0c74020c5fa0005a",
    "painted_level": "5c262a2711b33c58",
    "pouring_cup": "448458802b31c0b2",
    "press": "b9a29c64456fd792",
    "river": "ea8d7aa33ed93e45",
    "sand_column": "f567e9057cad72b2",
    "snowball": "4fca890fbe7e4fbb",
    "two_liquids": "383c243667e77f0f",
    "wave_tank": "a37c00e929196332",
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

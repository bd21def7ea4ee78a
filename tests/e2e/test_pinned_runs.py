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
    "compliant": (lively_scene, [], "ca06fa3f6c1f5f23"),
    "classic": (lively_scene, ["--set=solver.formulation=classic"], "a5a053d12ee12132"),
    "iterated": (lively_scene, ["--set=solver.iterations=3"], "6d1bfb9ae4d9736f"),
    "reference": (lively_scene, ["--backend=reference"], "b9bcb37be97c4106"),
    "flip": (busy_scene, ["--set=solver.method=flip"], "9cf6d530092d7cc2"),
    "sph": (busy_scene, ["--set=solver.method=sph"], "47c6b9dd7a3579a0"),
    "pbf": (busy_scene, ["--set=solver.method=pbf"], "da5b1100e4fd59c2"),
}

# The hash after 50 steps.
EXAMPLES = {
    "coiling_paste": "2b2170324c05887a",
    "drop": "32e16638a26445db",
    "jelly_dam_break": "be9ec35544a01c3e",
    "mixer": "e93ff6fef72cec23",
    "painted_level": "7aafd79992aa33f5",
    "pouring_cup": "95842489d1a4930e",
    "press": "a040cb56458b3ff7",
    "river": "8833f0b0e57586fd",
    "sand_column": "44590e245c108f89",
    "snowball": "4fca890fbe7e4fbb",
    "two_liquids": "8517c2081c822003",
    "wave_tank": "5c788dbf660d6b10",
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

"""The loads on plates that are thinner than the stencil, against Archimedes."""

import pytest

from conftest import read_table, run_scene

CELL, G = 1 / 32, 9.81


def pool_with(plate, **keys):
    return {
        "grid": {"min": [0, 0, 0], "max": [1, 2 * CELL, 0.5], "cell_size": CELL},
        "spawns": [{"min": [0, 0, 0], "max": [1, 2 * CELL, 0.4], "hydrostatic": True}],
        "colliders": [plate | {"name": "plate"}],
        "duration": 1.5,
        "output": {"frames": False},
    } | keys


@pytest.mark.parametrize(("cells", "degrees"), [(0.5, 0), (0.5, 20), (1, 20)])
def test_a_submerged_plate_is_lifted_by_the_weight_that_it_displaces(cells, degrees):
    plate = {"center": [0.5, 0, 0.2], "size": [0.3, 2, cells * CELL], "rotation": [0, degrees, 0]}
    probe = {"name": "force", "type": "force", "collider": "plate"}
    probes = read_table(run_scene(".", pool_with(plate, probes=[probe])), "probes")
    lift = probes["force"][probes["time"] > 0.5, 2].mean()
    assert lift == pytest.approx(1000 * G * 0.3 * cells * CELL * 2 * CELL, rel=0.05)


@pytest.mark.parametrize(("density", "sign"), [(850, 1), (1150, -1)])
def test_a_free_plate_rises_or_sinks_by_its_density(density, sign):
    plate = {"center": [0.5, 0, 0.2], "size": [0.3, 2, CELL / 2], "density": density}
    heights = read_table(run_scene(".", pool_with(plate)), "colliders/plate")["position"][:, 2]
    assert sign * (heights[-1] - heights[0]) > CELL / 2

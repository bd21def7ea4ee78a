"""Terrain from surveys, in true heights and map coordinates."""

import json
from pathlib import Path

import numpy as np
import pytest
from exports import stored_triangles
from writers import esri_grid, geo_tags, named_system, ply, rows, saved, tiff, with_mask

from conftest import pbmpm, read_frame, run_scene, write_scene

# The survey is 80 m by 60 m in samples of 2 m, and the tank is a part of it.
CORNER = np.array([556440, 5394930, 0])
NORTH_WEST = np.add(CORNER[:2], [0, 60])
X, Y = np.meshgrid(np.arange(1, 80, 2), np.arange(59, 0, -2))
TANK = np.array([[21, 17, 500], [53, 41, 540]])


def ground(x, y):
    return 505 + x / 4 + y / 8


HEIGHTS = ground(X, Y).astype("<f4")
POINTS = np.c_[X.ravel(), Y.ravel(), HEIGHTS.ravel()] + CORNER
TAGS = geo_tags(NORTH_WEST, 2)
HOLE = np.hypot(X - 37, Y - 29) < 5
FOOT, US_FOOT = 0.3048, 1200 / 3937


def scene_of(name, data, shift=CORNER, **keys):
    Path(name).write_bytes(data)
    low, high = (TANK + shift).tolist()
    return {
        "grid": {"min": low, "max": high, "cell_size": 2},
        "colliders": [{"shape": "heightmap", "file": name} | keys],
        "spawns": [{"shape": "plane", "point": high}],
        "steps": 1,
    }


def surface_of(scene):
    """The points of the ground's upper side, from the survey's corner, and what the run said."""
    said = pbmpm("run", write_scene(".", scene), "-o", "run").stderr
    points = stored_triangles(Path("run"), 0).reshape(-1, 3) - scene["grid"]["min"] + TANK[0]
    return points[np.all((points > TANK[0] + 1.5) & (points < TANK[1] - 1.5), axis=1)], said


def assert_is_the_ground(points, tolerance=0.02):
    assert len(points) > 500
    np.testing.assert_allclose(points[:, 2], ground(points[:, 0], points[:, 1]), atol=tolerance)


def in_base_256(numbers):
    code = np.round(numbers).astype(int)
    return np.dstack([code >> 16, code >> 8 & 255, code & 255]).astype(np.uint8)


SCATTERED = np.random.default_rng(1).uniform(-20, 100, (600, 2))
SCATTERED = np.c_[SCATTERED, ground(*SCATTERED.T)] + CORNER
SOUTH_UP = [2.0, 0, 0, float(CORNER[0]), 0, 2, 0, float(CORNER[1]), *[0] * 7, 1]
SCALED = '<Item name="SCALE" role="scale">0.125</Item><Item name="OFFSET" role="offset">500</Item>'
SURVEYS = {
    "plain.tif": tiff(HEIGHTS, TAGS),
    "tiled.TIFF": tiff(HEIGHTS.astype(">f8"), TAGS, tile=16),
    "scaled.tif": tiff((8 * (HEIGHTS - 500)).astype("<i2"), TAGS | {42112: SCALED}),
    "points.tif": tiff(HEIGHTS, geo_tags(np.add(NORTH_WEST, [1, -1]), 2, {1025: 2})),
    "south_up.tif": tiff(HEIGHTS[::-1], {34264: SOUTH_UP}),
    "feet.tif": tiff(
        HEIGHTS / FOOT, geo_tags(NORTH_WEST / FOOT, 2 / FOOT, {3076: 9002, 4099: 9002})
    ),
    "state_plane.tif": tiff(
        HEIGHTS / US_FOOT,
        named_system(NORTH_WEST / US_FOOT, 2 / US_FOOT, "Texas Central (ftUS) + NAVD88 (ftUS)"),
    ),
    "feet_across.tif": tiff(
        HEIGHTS, named_system(NORTH_WEST / FOOT, 2 / FOOT, "Oregon North (ft) + NAVD88 height")
    ),
    "feet_up.tif": tiff(HEIGHTS / FOOT, named_system(NORTH_WEST, 2, "UTM + NAVD88 height (ft)")),
    "band_in_feet.tif": tiff(HEIGHTS / FOOT, TAGS | {42112: '<Item role="unittype">Feet</Item>'}),
    "a.asc": esri_grid(HEIGHTS, CORNER, 2),
    "commas.txt": esri_grid(HEIGHTS.astype(float) + 1e-4, CORNER, 2)
    .replace(b".", b",")
    .replace(b"\n", b"\r\n"),
    "lattice.xyz": rows(POINTS).encode(),
    "scattered.xyz": ("//X Y Z R\n" + rows(np.c_[SCATTERED, np.ones(600)])).encode(),
    "remark.xyz": ("# columns: x y z\n" + rows(np.c_[SCATTERED, np.ones(600)])).encode(),
    "named.csv": b"\xef\xbb\xbfSurvey of May\nNorthing;Easting;Elevation (m)\n"
    + rows(SCATTERED[:, [1, 0, 2]], separator=";").replace(".", ",").encode(),
    "cloud.ply": ply("x y z", SCATTERED),
}


@pytest.mark.parametrize("name", SURVEYS)
def test_each_survey_gives_the_same_ground(name):
    points, said = surface_of(scene_of(name, SURVEYS[name]))
    assert "warning" not in said
    assert_is_the_ground(points)


def test_a_tiff_with_no_place_on_the_map_is_stretched_with_a_warning():
    scene = scene_of("a.tif", saved(HEIGHTS, "TIFF"))
    assert "so it is stretched over the tank" in pbmpm("check", write_scene(".", scene)).stderr
    scene["colliders"][0] |= {key: scene["grid"][key] for key in ("min", "max")}
    assert "warning" not in pbmpm("check", write_scene(".", scene)).stderr


BOX = {"min": [1, 1, 0], "max": [79, 59, 1]}


@pytest.mark.parametrize(
    ("name", "data", "keys"),
    [
        ("a.tif", SURVEYS["plain.tif"], {"position": (-CORNER).tolist()}),
        (
            "a.asc",
            esri_grid(HEIGHTS * 4 - 8, (0, 0), 4),
            {"scale": [0.5, 0.5, 0.25], "position": [0, 0, 2]},
        ),
        ("a.tif", saved(HEIGHTS, "TIFF", compression="tiff_lzw"), BOX),
        (
            "a.png",
            saved(in_base_256((HEIGHTS + 32768) * 256), "PNG"),
            BOX | {"encoding": "terrarium"},
        ),
        (
            "a.png",
            saved(in_base_256((HEIGHTS + 10000) * 10), "PNG"),
            BOX | {"encoding": "terrain_rgb"},
        ),
    ],
    ids=["moved", "scaled", "unplaced", "terrarium", "terrain_rgb"],
)
def test_keys_place_the_ground(name, data, keys):
    points, _ = surface_of(scene_of(name, data, shift=0, **keys))
    assert_is_the_ground(points, 0.06)


def test_degrees_become_metres():
    """At 60 degrees north, one of longitude is 55,800 m and one of latitude 111,412 m."""
    tags = geo_tags((10, 60), 2 / 111412, {1024: 2})
    tags[33550][0] = 2 / 55800
    points, said = surface_of(scene_of("a.tif", tiff(HEIGHTS, tags), shift=0))
    assert "is in degrees" in said
    assert_is_the_ground(points)


HOLED = {
    "a.asc": (esri_grid(np.where(HOLE, -1, HEIGHTS), CORNER, 2), "21 of the 221 samples"),
    "a.tif": (tiff(np.where(HOLE, 7, HEIGHTS).astype("<f4"), TAGS | {42113: "7"}), "21 of the"),
    "nan.tif": (tiff(np.where(HOLE, np.nan, HEIGHTS).astype("<f4"), TAGS), "21 of the"),
    "mask.tif": (with_mask(tiff(HEIGHTS * ~HOLE, TAGS), ~HOLE), "21 of the"),
    "marked.xyz": (
        rows(np.where(HOLE.reshape(-1, 1) & [False, False, True], -9999, POINTS)).encode(),
        "of the ground",
    ),
    "missing.xyz": (rows(POINTS[~HOLE.ravel()]).encode(), "wide gaps"),
}


@pytest.mark.parametrize("name", HOLED)
def test_a_gap_is_filled_and_reported(name):
    points, said = surface_of(scene_of(name, HOLED[name][0]))
    assert HOLED[name][1] in said
    assert_is_the_ground(points, 0.05)


def test_gaps_may_be_given_a_height():
    """The tile that is not stored is the square from 32 m to 64 m along x, north of y = 28 m."""
    data = tiff(HEIGHTS, TAGS, tile=16, unstored=[1])
    points, said = surface_of(scene_of("a.tif", data, gap_height=504))
    assert "warning" not in said
    within = np.all(points[:, :2] > [36, 32], axis=1)
    assert within.sum() > 50
    np.testing.assert_allclose(points[within, 2], 504, atol=0.02)


def test_ground_that_moves_is_not_cut_to_the_tank():
    scene = scene_of("a.tif", SURVEYS["plain.tif"], motion={"velocity": [-200, 0, 0]})
    del scene["steps"]
    scene |= {"spawns": [], "duration": 0.05, "output": {"frame_rate": 20}}
    scene["colliders"].append(
        {
            "shape": "sphere",
            "center": np.add(CORNER, [30, 30, 536]).tolist(),
            "radius": 2,
            "density": 1,
        }
    )
    points = stored_triangles(run_scene(".", scene), 1, collider=0).reshape(-1, 3) - CORNER
    inside = np.all((points > TANK[0] + 1.5) & (points < TANK[1] - 1.5), axis=1)
    assert_is_the_ground(points[inside] + [10, 0, 0])


def test_the_advice_brings_the_ground_into_the_tank():
    scene = scene_of("a.asc", SURVEYS["a.asc"], shift=0)
    said = pbmpm("check", write_scene(".", scene), status=2).stderr
    assert "covers x from 556440 to 556520 and y from 5394930 to 5394990" in said
    scene["colliders"][0]["position"] = json.loads(said[said.rindex("[") : said.rindex("]") + 1])
    assert "warning" not in pbmpm("check", write_scene(".", scene)).stderr


def test_a_run_resumes_and_reruns_from_its_own_scene():
    scene = scene_of("a.tif", SURVEYS["plain.tif"])
    scene["spawns"][0]["point"][2] = 522
    whole = run_scene(".", scene | {"steps": 4}, name="whole")
    part = run_scene(".", scene | {"steps": 2}, name="part")
    pbmpm("run", part / "scene.json", "-o", part, "--resume", "--steps=4")
    np.testing.assert_array_equal(read_frame(part)["position"], read_frame(whole)["position"])


COLOURED = saved(in_base_256(HEIGHTS * 1000), "PNG")
TURNED = [2.0, 1, *SOUTH_UP[2:]]
NUMBERED = rows(np.c_[np.delete(np.arange(1, 602), 40), SCATTERED]).encode()
FAULTS = [
    ("a.png", COLOURED, {}, 'needs an "encoding"'),
    ("a.png", COLOURED, {"encoding": "gray", "scale": 2}, "are for true heights"),
    ("a.tif", SURVEYS["plain.tif"], {"encoding": "gray"}, "only with a PNG"),
    ("a.tif", SURVEYS["plain.tif"], {"heights": [0, 1]}, "has true heights"),
    ("a.tif", SURVEYS["plain.tif"], {"position": [0, 0, 100]}, "its heights there run from 6"),
    ("a.tif", SURVEYS["plain.tif"][:2000], {}, "is damaged"),
    ("a.tif", SURVEYS["tiled.TIFF"][:50] + bytes(50) + SURVEYS["tiled.TIFF"][100:], {}, "damaged"),
    ("a.tif", saved(in_base_256(HEIGHTS), "TIFF"), {}, "one band of heights"),
    ("a.tif", tiff(HEIGHTS, {34264: TURNED}), {}, "north up"),
    ("a.tif", tiff(HEIGHTS, geo_tags(NORTH_WEST, 2, {3076: 9003})), {}, "what its heights are in"),
    ("a.tif", tiff(HEIGHTS, TAGS | {256: [60000], 257: [60000]}), {}, "more than 134217728"),
    ("a.tif", tiff(HEIGHTS, TAGS | {42112: 'role="unittype">cm<'}), {}, "neither metres nor feet"),
    ("a.tif", with_mask(SURVEYS["plain.tif"], HOLE[1:]), {}, "its mask does not fit"),
    ("a.tif", tiff(HEIGHTS * np.nan, TAGS), {}, "only gaps"),
    ("a.asc", SURVEYS["a.asc"][:-30], {}, "fewer heights than ncols times nrows"),
    ("a.asc", SURVEYS["a.asc"] + b"1", {}, "line 37: it has more heights"),
    ("a.asc", SURVEYS["a.asc"].replace(b"CELLSIZE 2\n", b""), {}, "a cellsize"),
    ("a.asc", esri_grid(HEIGHTS, (10, 60), 1 / 3600), {}, "may be in degrees"),
    ("a.asc", SURVEYS["lattice.xyz"], {}, "name it .xyz"),
    ("a.xyz", SURVEYS["lattice.xyz"] + b"1 2\n", {}, "2 fields at line 1201"),
    ("a.xyz", b"1 2 3\n4 5 six\n", {}, 'line 2: "six" is not a finite number'),
    ("a.xyz", b"1,200 2,000 3\n", {}, "decimals or thousands"),
    ("a.xyz", SURVEYS["lattice.xyz"].decode().encode("utf-16"), {}, "not UTF-8"),
    ("a.xyz", NUMBERED, {}, "may number the points"),
    ("a.xyz", rows(POINTS[::41]).encode(), {}, "enclose none"),
    (
        "a.xyz",
        b"3 6 1\n3 7 7\n",
        {"min": (CORNER + TANK[0]).tolist(), "max": (CORNER + TANK[1]).tolist()},
        "its points enclose none",
    ),
    ("a.csv", b"lat,lon,alt\n1,2,3\n", {}, "neither gives nor names x, y and z"),
    ("a.csv", b"x,y,z (ft)\n1,2,3\n", {}, "not in m"),
    ("a.dem", b"anything", {}, "does not end in .tif"),
]


@pytest.mark.parametrize(("name", "data", "keys", "words"), FAULTS, ids=[f[3] for f in FAULTS])
def test_a_fault_is_named(name, data, keys, words):
    scene = scene_of(name, data, **keys)
    assert words in pbmpm("check", write_scene(".", scene), status=2).stderr

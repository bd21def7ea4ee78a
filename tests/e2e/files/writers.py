"""Meshes, terrain and points as other programs write them.

Run with a folder's name, it writes one of each there for the fuzzer to start from.
"""

import base64
import io
import json
import struct
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

CORNERS = np.array([[n & 1, n >> 1 & 1, n >> 2] for n in range(8)], dtype=float)
SQUARES = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
TRIANGLES = np.array([t for a, b, c, d in SQUARES for t in ((a, b, c), (a, c, d))])


def rows(numbers, before="", separator=" "):
    return "".join(before + separator.join(f"{n:.12g}" for n in row) + "\n" for row in numbers)


def off(corners):
    return f"OFF\n8 6 12\n{rows(corners)}{rows(SQUARES, '4 ')}".encode()


def stl(triangles):
    facets = (f"facet normal 0 0 0\n{rows(corners, 'vertex ')}endfacet\n" for corners in triangles)
    return f"solid\n{''.join(facets)}endsolid\n".encode()


# The vertices of a cube, each followed by four spare bytes, and then its triangles.
CUBE_BUFFER = (
    np.c_[CORNERS, np.zeros(8)].astype("<f4").tobytes() + TRIANGLES.astype("<u2").tobytes()
)


def gltf(nodes, uri=None, **changes):
    """The scene is the first node, and mesh 0 is a unit cube. With no `uri` it is a GLB."""
    primitive = {"attributes": {"POSITION": 0}, "indices": 1}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "meshes": [{"primitives": [primitive, primitive | {"mode": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 36, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 128, "byteStride": 16},
            {"buffer": 0, "byteOffset": 128, "byteLength": 72},
        ],
        "buffers": [{"byteLength": 200} | ({"uri": uri} if uri else {})],
    }
    text = json.dumps(document | changes).encode()
    if uri:
        return text
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I", len(text)) + b"JSON" + text
    chunks += struct.pack("<I", len(CUBE_BUFFER)) + b"BIN\0" + CUBE_BUFFER
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks


INLINE = "data:application/octet-stream;base64," + base64.b64encode(CUBE_BUFFER).decode()


def three_mf(objects, items, unit="meter", compression=zipfile.ZIP_DEFLATED):
    """Object 1 of the model /3D/cube.model is a unit cube, as slicers keep their meshes apart."""
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in CORNERS)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in TRIANGLES)
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles></mesh>"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, resources, build in [
            ("3dmodel", objects, items),
            ("cube", f'<object id="1">{mesh}</object>', ""),
        ]:
            body = f"<resources>{resources}</resources><build>{build}</build>"
            archive.writestr(f"3D/{name}.model", f'<model unit="{unit}">{body}</model>')
    return packed.getvalue()


def assembly(number, target, transform="1 0 0 0 1 0 0 0 1 0 0 0"):
    component = f'<component {target} transform="{transform}"/>'
    return f'<object id="{number}"><components>{component}</components></object>'


CUBE = 'p:path="/3D/cube.model" objectid="1"'


def esri_grid(heights, corner, step):
    """Heights run from the north-west, and `corner` is the outer one at the south-west."""
    count, columns = heights.shape
    header = f"NCOLS {columns}\nNROWS {count}\nXLLCORNER {corner[0]}\nYLLCORNER {corner[1]}\n"
    return f"{header}CELLSIZE {step}\nNODATA_value -1\n{rows(heights)}".encode()


def geo_tags(north_west, step, keys=None):
    listed = [
        number for key, value in sorted((keys or {}).items()) for number in (key, 0, 1, value)
    ]
    return {
        33550: [float(step), float(step), 0.0],
        33922: [0.0, 0.0, 0.0, *map(float, north_west), 0.0],
        34735: [1, 1, 0, len(listed) // 4, *listed],
    }


def tiff(heights, tags, tile=None, unstored=()):
    """In the array's own type and byte order: as one strip, or in deflated tiles."""
    order = ">" if heights.dtype.byteorder == ">" else "<"
    count, columns = heights.shape
    blocks = [heights.tobytes()]
    if tile:
        padded = np.pad(heights, [(0, -count % tile), (0, -columns % tile)])
        corners = [(j, i) for j in range(0, count, tile) for i in range(0, columns, tile)]
        blocks = [zlib.compress(padded[j : j + tile, i : i + tile].tobytes()) for j, i in corners]
    blocks = [b"" if index in unstored else block for index, block in enumerate(blocks)]
    sizes = [len(block) for block in blocks]
    starts = [8 + sum(sizes[:index]) if size else 0 for index, size in enumerate(sizes)]
    layout = {259: [8], 322: [tile], 323: [tile], 324: starts, 325: sizes}
    kind = {"u": 1, "i": 2, "f": 3}[heights.dtype.kind]
    own = {256: [columns], 257: [count], 258: [8 * heights.itemsize], 262: [1], 339: [kind]}
    own |= layout if tile else {273: starts, 279: sizes}
    body, entries = b"".join(blocks), []
    for tag, values in sorted((own | tags).items()):
        if isinstance(values, str):
            code, data = 2, values.encode() + b"\0"
        else:
            letter = "d" if isinstance(values[0], float) else "H" if tag == 34735 else "I"
            code = {"d": 12, "H": 3, "I": 4}[letter]
            data = struct.pack(f"{order}{len(values)}{letter}", *values)
        place = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(f"{order}I", 8 + len(body))
        entries.append(struct.pack(f"{order}HHI", tag, code, len(values) + (code == 2)) + place)
        body += data
    head = (b"MM" if order == ">" else b"II") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return head + body + struct.pack(f"{order}H", len(entries)) + b"".join(entries) + bytes(4)


def with_mask(data, shown):
    """Adds a second image to a little-endian TIFF, of one bit a sample."""
    bits, (count, columns) = np.packbits(shown, axis=1).tobytes(), shown.shape
    tags = {254: 4, 256: columns, 257: count, 258: 1, 262: 4, 273: len(data), 279: len(bits)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    link = struct.pack("<I", len(data) + len(bits))
    return data[:-4] + link + bits + struct.pack("<H", len(tags)) + entries + bytes(4)


def named_system(north_west, step, name):
    """The tags of a system with a vertical datum, which GDAL writes without unit keys."""
    tags = geo_tags(north_west, step)
    keys = [1, 1, 1, 2, 1026, 34737, len(name) + 1, 0, 4096, 0, 1, 5703]
    return tags | {34735: keys, 34737: name + "|"}


def ply(columns, values, faces=""):
    names = "".join(f"property double {name}\n" for name in columns.split())
    listed = "element face 6\nproperty list uchar int vertex_indices\n" if faces else ""
    header = f"ply\nformat ascii 1.0\nelement vertex {len(values)}\n{names}{listed}end_header\n"
    return (header + rows(values) + faces).encode()


def saved(array, kind, **options):
    data = io.BytesIO()
    Image.fromarray(array).save(data, kind, **options)
    return data.getvalue()


def write_seeds(folder):
    nodes = [{"children": [1], "scale": [1, 2, 3]}, {"mesh": 0, "rotation": [0, 1, 0, 0]}]
    heights = np.arange(20, dtype="<f4").reshape(4, 5) - 1
    tags = geo_tags((10, 20), 2, {1024: 2, 3076: 9002}) | {42113: "-1", 42112: 'role="scale">2<'}
    points = np.random.default_rng(1).integers(0, 9, (30, 7))
    seeds = [
        ("off", off(CORNERS)),
        ("stl", stl(CORNERS[TRIANGLES])),
        ("stl", bytes(80) + struct.pack("<I12fH", 1, *range(12), 0)),
        ("obj", (rows(CORNERS, "v ") + rows(np.add(SQUARES, 1), "f ")).encode()),
        ("ply", ply("x y z", CORNERS, rows(SQUARES, "4 "))),
        ("ply", ply("x y z", CORNERS[:0]).replace(b"ascii", b"binary_big_endian") + bytes(48)),
        ("glb", gltf(nodes)),
        ("gltf", gltf(nodes, INLINE)),
        ("gltf", gltf(nodes, "a%20b.bin")),
        (
            "3mf",
            three_mf(assembly(2, CUBE), '<item objectid="2"/>', compression=zipfile.ZIP_STORED),
        ),
        ("asc", esri_grid(heights, (1, 2), 3)),
        ("tif", with_mask(tiff(heights, named_system((1, 2), 3, "a (ft) + b")), heights > 2)),
        ("tif", tiff(heights, tags)),
        ("tif", tiff(heights.astype(">i2"), {34264: [1.0, *[0.0] * 4, -1.0, *[0.0] * 10]}, 16)),
        ("png", saved(points[:, :4].reshape(5, 6, 4).astype("u1"), "PNG")),
        ("xyz", rows(points[:, :3]).encode()),
        ("csv", ("x;y;z;vx;vy;vz;mass\n" + rows(points / 2, separator=";")).encode()),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for index, (extension, data) in enumerate(seeds):
        (folder / f"seed_{index}").write_bytes(extension.encode() + b"\n" + data)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))

/* The rows of the features suite: what each adds to bench/scenes/pool.json. */
// clang-format off
FEATURE("plain", SET(seed=1))
FEATURE("viscous", SET(materials.water.viscosity=10))
FEATURE("mud", SET(materials.water={"consistency": 10, "flow_index": 0.5, "yield_stress": 30}))
FEATURE("tension", SET(materials.water.surface_tension=0.07))
FEATURE("two_liquids", SET(materials.oil={"density": 800}),
        SET(spawns[1]={"min": [0, 0, 0.5], "max": [3.2, 0.8, 0.7], "material": "oil"}))
FEATURE("classic", SET(solver.formulation=classic))
FEATURE("periodic", SET(grid.walls={"x": "periodic"}))

FEATURE("box", SET(colliders=[{"center": [1.6, 0.4, 0.2], "size": [0.4, 0.4, 0.4], "rotation": [0, 0, 30]}]))
FEATURE("thin_wall", SET(colliders=[{"min": [1.6, 0, 0], "max": [1.62, 0.8, 0.4]}]))
FEATURE("union", SET(colliders=[{"shape": "union", "shapes": [
        {"center": [1.6, 0.4, 0.1], "size": [0.6, 0.4, 0.2]},
        {"shape": "cylinder", "from": [1.6, 0.4, 0], "to": [1.6, 0.4, 1], "radius": 0.1}]}]))
FEATURE("mesh", SET(colliders=[{"shape": "mesh", "file": "cup.obj", "scale": 0.004, "position": [1.6, 0.4, 0.3]}]))
FEATURE("terrain", SET(colliders=[{"shape": "heightmap", "file": "valley.png", "heights": [0, 0.3]}]))
FEATURE("edits", SET(colliders=[{"min": [1.4, 0, 0], "max": [1.8, 0.8, 0.4]}]),
        SET(edits=[{"time": 0.1, "shape": "sphere", "center": [1.6, 0.4, 0.4], "radius": 0.3}]))
FEATURE("moving_box", SET(colliders=[{"center": [1.6, 0.4, 0.3], "size": [0.4, 0.4, 0.4],
        "motion": {"angular_velocity": [0, 0, 60]}}]))
FEATURE("moving_mesh", SET(colliders=[{"shape": "mesh", "file": "cup.obj", "scale": 0.004,
        "position": [1.6, 0.4, 0.3], "motion": {"angular_velocity": [0, 0, 60]}}]))
FEATURE("free_box", SET(colliders=[{"center": [1.6, 0.4, 0.5], "size": [0.4, 0.4, 0.3], "density": 500}]))

FEATURE("emitter", SET(emitters=[{"min": [0.2, 0.3, 0.8], "max": [0.4, 0.5, 1], "velocity": [0, 0, -1]}]),
        SET(drains=[{"shape": "sphere", "center": [3.2, 0.4, 0], "radius": 0.1}]))
FEATURE("inlet", SET(grid.walls={"x_min": {"level": 0.5}}))
FEATURE("waves", SET(gravity=[0, 0, -9.81]),
        SET(waves={"wall": "x_min", "type": "regular", "height": 0.1, "period": 1.5}),
        SET(absorbers=[{"min": [2.2, 0, 0], "max": [3.2, 0.8, 1.2]}]))

FEATURE("wet_solid", SET(materials.rubber={"type": "elastic", "youngs_modulus": 1e5, "density": 500}),
        SET(spawns[1]={"center": [1.6, 0.4, 0.7], "size": [0.4, 0.4, 0.4], "material": "rubber"}))
FEATURE("sand", SET(materials.water={"type": "sand", "youngs_modulus": 1e6}))

{"features", "thin_y", .feature = {SET(grid={"min": [0, 0, 0], "max": [3.2, 0.08, 1.2], "cell_size": 0.04})}},
{"features", "thin_x", .feature = {SET(grid={"min": [0, 0, 0], "max": [0.08, 3.2, 1.2], "cell_size": 0.04}),
        SET(gravity=[0, 1.5, -9.81]), SET(spawns[0].max=[0.8, 3.2, 0.5])}},
// clang-format on

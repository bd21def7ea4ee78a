executable('assembly_ready', 'assembly_ready.c', dependencies: core_dep)
executable('mesh_ready', 'mesh_ready.c', dependencies: core_dep)
executable('surface_time', 'surface_time.c', dependencies: core_dep)

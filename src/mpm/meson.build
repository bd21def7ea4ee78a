sources += files(
  'cpu/long_step.c',
  'long_step/bricks.c',
  'long_step/grid.c',
  'long_step/grid_memory.c',
  'long_step/host_device.c',
  'long_step/open_grid.c',
  'long_step/stage_loops.c',
  'reference/long_step.c',
  'solids/solids.c',
  'solids/stage_loops.c',
  'cpu/block.c',
  'cpu/block_map.c',
  'cpu/dispatch.c',
  'cpu/forecast.c',
  'cpu/migration.c',
  'cpu/records.c',
  'cpu/slab_allocator.c',
  'cpu/solver.c',
  'cpu/step.c',
  'cpu/work_queue.c',
  'reference/solver.c',
  'reference/stencil.c',
  'reference/step.c',
  'reference/tension.c',
)

kernel_source = files('cpu/simd/passes.c')
simd_sources += [kernel_source, files('long_step/stage_loops.c', 'solids/stage_loops.c')]

subdir('cuda')

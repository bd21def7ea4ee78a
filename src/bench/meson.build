sources += files('bench.c', 'compare.c', 'recipes.c', 'result.c')

# Built in, so that the suites run from any prefix. recipes.c knows them by their order.
bench_scenes = meson.project_source_root() / 'bench' / 'scenes'
sources += custom_target(
  'bench_scenes',
  input: [
    bench_scenes / 'cube.json',
    bench_scenes / 'unity.json',
    bench_scenes / 'pool.json',
    meson.project_source_root() / 'data/cup.obj',
    meson.project_source_root() / 'data/valley.png',
  ],
  output: 'scenes.inc',
  command: [embed, '@INPUT@'],
  capture: true,
)

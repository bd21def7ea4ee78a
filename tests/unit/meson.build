cmocka = dependency('cmocka', required: get_option('tests'), disabler: true)

unit_tests = [
  # Geometry and solver
  'backends',
  'contacts',
  'controls',
  'cut_cells',
  'formulas',
  'governor',
  'mesh_files',
  'meshes',
  'methods',
  'neighbours',
  'pictures',
  'poisson',
  'moving_parts',
  'probes',
  'shapes',
  'svd3',
  'tension',
  'terrain',

  # Scenes
  'scene_defaults',
  'scene_read',
  'scene_shapes',
  'seeding',

  # Surfaces
  'surface',

  # Output
  'forecast',
  'out_of_memory',
  'render',
  'run_files',
  'schedule',

  # Studies
]

# These run flows for thousands of steps, through code that the other tests reach too.
slow_tests = ['moving_parts', 'probes', 'tension']

# The kernels of AVX-512 in the instructions of AVX2, so that most processors can test their order
# of arithmetic. Under a sanitizer they would take minutes to compile.
needs = {'backends': [declare_dependency(link_args: '-Wl,--wrap=kernels_choose')]}
if 'avx2' in instruction_sets and get_option('b_sanitize') == 'none'
  wide_avx2 = static_library(
    'kernels_wide_avx2',
    kernel_source,
    c_args: ['-DLANES=16', '-DINSTRUCTION_SET=wide_avx2', '-mavx2', '-mfma', '-Wno-psabi', '-fopenmp-simd'],
    override_options: ['optimization=1'],
    include_directories: includes,
    build_by_default: false,
  )
  wide_dep = declare_dependency(link_with: wide_avx2, compile_args: '-DHAS_WIDE_AVX2')
  needs += {'backends': needs['backends'] + wide_dep}
endif

wrapped = ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'strdup', 'strndup', 'open_memstream']
wrapped += ['mmap64', 'fsync', 'madvise']
needs += {'out_of_memory': declare_dependency(link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped))}

foreach name : unit_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    dependencies: [core_dep, cmocka] + needs.get(name, []),
  )
  test(name, program, suite: name in slow_tests ? 'slow' : 'unit', timeout: 300)
  if name in ['backends', 'controls', 'moving_parts', 'probes', 'tension']
    on_gpu = {'PBMPM_TEST_BACKEND': 'cuda'}
    test(name + '_cuda', program, suite: 'cuda', env: on_gpu, is_parallel: false, timeout: 300)
  endif
endforeach

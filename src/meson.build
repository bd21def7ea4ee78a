includes = include_directories('.', 'include')
dependencies = [cc.find_library('m'), dependency('threads'), dependency('openmp')]

# Each layer adds to these. A layer includes only from the layers before it.
sources = []
simd_sources = [] # compiled once for each instruction set
embed = find_program('base/embed.sh') # files as C arrays
subdir('base')
subdir('geometry')
subdir('boundary')
subdir('scene')
subdir('surface')
subdir('solver')
subdir('mpm')
subdir('methods')
subdir('sim')
if not get_option('solver_only')
  dependencies += [dependency('libcjson'), dependency('hdf5', language: 'c'), dependency('zlib')]
  dependencies += [dependency('libpng'), dependency('libtiff-4', version: '>=4.5')]
  dependencies += [dependency('libzip'), dependency('expat')]
  dependencies += dependency('libmd')
  dependencies += dependency('freetype2')
  subdir('files')
  subdir('formats')
  subdir('scene_file')
  subdir('store')
  subdir('run')
  subdir('sweep')
  subdir('render')
  subdir('export')
  subdir('validate')
  subdir('bench')
endif

# Only these objects may use instructions that a processor might lack: solver/instruction_set.c
# chooses among them at run time.
instruction_sets = {'baseline': ['-DLANES=4']}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-DLANES=8', '-mavx2', '-mfma', '-mpopcnt'],
    'avx512': ['-DLANES=16', '-mavx512f', '-mavx512dq', '-mavx512vl', '-mfma', '-mpopcnt'],
  }
endif

# Checking the scope of the kernels' locals keeps them out of registers, which doubles the time to
# build and test. The formulas that they share are checked in the reference back end.
sanitizer_flags = []
if get_option('b_sanitize').contains('address')
  sanitizer_flags += '-fno-sanitize-address-use-after-scope'
endif

kernel_libraries = []
foreach name, kernel_flags : instruction_sets
  kernel_libraries += static_library(
    'kernels_' + name,
    simd_sources,
    c_args: kernel_flags + sanitizer_flags + ['-fopenmp-simd', '-DINSTRUCTION_SET=' + name],
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

core = static_library(
  'pbmpm_core',
  sources,
  include_directories: includes,
  dependencies: dependencies,
  link_whole: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
if get_option('solver_only')
  subdir_done()
endif

core_dep = declare_dependency(
  link_with: core,
  include_directories: includes,
  dependencies: dependencies,
)

exports = meson.current_source_dir() / 'exports.map'
shared_library(
  'pbmpm',
  link_whole: core,
  dependencies: dependencies,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)
install_headers('include/pbmpm.h')
import('pkgconfig').generate(
  name: 'pbmpm',
  description: 'A 3D Position Based Material Point Method simulator',
  libraries: ['-L${libdir}', '-lpbmpm'],
)

subdir('cli')
subdir('python/pbmpm')

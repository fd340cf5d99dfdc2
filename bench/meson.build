# The programs look for their PTX in their own folder.
bench_ptx = []
foreach file : [
  'kernels.ptx', 'solvers.ptx', '../examples/conjugate_gradient.ptx', '../examples/filter.ptx',
  '../examples/jacobi.ptx', '../examples/k_means.ptx', '../examples/monte_carlo.ptx',
]
  bench_ptx += fs.copyfile(file)
endforeach

# The checks pass over every byte of every result, and take most of a run unless they are vectorised.
bench_args = ['-ftree-vectorize']
bench_inc = [include_directories('.'), internal_inc]
bench_deps = [gpx_dep, m_dep, threads_dep]
cg_loop_sources = cg_sources + files('cg_loop.c')

bench_harness_dep = declare_dependency(
  link_with: static_library('bench_harness',
    'harness/arrays.c', 'harness/calls.c', 'harness/driver.c', 'harness/lane.c', 'harness/machine.c', 'harness/map.c',
    'harness/race.c', 'harness/text.c', 'harness/threads.c', 'harness/verdict.c', 'harness/graph.c',
    c_args: bench_args,
    include_directories: bench_inc,
    dependencies: bench_deps,
  ),
  sources: bench_ptx,
  compile_args: bench_args,
  include_directories: bench_inc,
  dependencies: bench_deps,
)

# gpx-scaling is one Python archive, which finds its measuring program and that program's PTX beside itself.
scaling_dir = get_option('libdir') / 'gpx-scaling'
scaling_measure = executable('scaling-measure',
  'scaling/measure/conjugate_gradient.c', 'scaling/measure/main.c', 'scaling/measure/maps.c', 'scaling/measure/rig.c',
  'scaling/measure/staging.c', 'scaling/measure/stencil.c', '../lib/base/json.c', '../lib/base/bulk_copy.c', cg_loop_sources,
  include_directories: '../examples',
  dependencies: bench_harness_dep,
  install: true,
  install_dir: scaling_dir,
  install_rpath: '$ORIGIN/..',
)
scaling_modules = []
foreach name : [
  '__init__', 'command', 'machine', 'main', 'maps', 'model', 'options', 'plot', 'results', 'solvers', 'table', 'trace',
  'units',
]
  scaling_modules += files('scaling/gpx_scaling' / name + '.py')
endforeach
bench_scaling = custom_target('scaling',
  input: scaling_modules,
  output: 'scaling',
  command: [find_program('python3'), files('scaling/pack.py'), '@OUTPUT@', '@INPUT@'],
  depends: scaling_measure,
  install: true,
  install_dir: scaling_dir,
)
install_data('kernels.ptx', '../examples/conjugate_gradient.ptx', '../examples/jacobi.ptx', install_dir: scaling_dir)
install_symlink('gpx-scaling',
  pointing_to: fs.parent('/'.join(way_up + way_down)) / 'gpx-scaling/scaling',
  install_dir: get_option('bindir'),
)

bench_targets = executable('targets',
  'targets/balance.c', 'targets/calls.c', 'targets/copy.c', 'targets/filter.c', 'targets/frames.c', 'targets/hosts.c',
  'targets/huge_job.c', 'targets/jacobi.c', 'targets/jobs.c', 'targets/main.c', 'targets/monte_carlo.c',
  'targets/resources.c', 'targets/setup.c', 'targets/shapes.c', 'targets/staging.c', 'targets/trace.c',
  'targets/reading.c', gpx_ptx_sources,
  'targets/cg.c', 'targets/cg_graph.c', 'targets/jacobi_loop.c', 'targets/k_means.c', 'targets/loops.c', cg_loop_sources,
  include_directories: '../examples',
  dependencies: bench_harness_dep,
)

bench_versions = executable('versions',
  'versions.c', 'harness/race.c', 'harness/text.c', 'harness/threads.c', 'harness/verdict.c', bench_ptx,
  c_args: bench_args,
  include_directories: '../tests/abi/include-1.0',
  dependencies: [dl_dep, threads_dep],
)

if python_package.length() > 0
  bench_peers_in_c = shared_library('peers_in_c', 'peers/in_c.c', cg_loop_sources,
    include_directories: '../examples',
    dependencies: gpx_dep,
  )
endif

bench_matrix_product = []
if cuda_root != ''
  bench_cublas_dep = cc.find_library('cublas', dirs: cuda_root / 'lib64', required: false)
  if bench_cublas_dep.found()
    bench_matrix_product = executable('matrix_product', 'matrix_product.c',
      include_directories: include_directories(cuda_root / 'include', is_system: true),
      dependencies: [bench_harness_dep, bench_cublas_dep],
    )
  endif
endif

if halide_compiler_dep.found()
  subdir('halide')
endif

if get_option('tests').allowed()
  subdir('tests')
endif

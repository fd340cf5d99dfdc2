# The programs look for their PTX in their own folder.
bench_ptx = []
foreach file : ['kernels.ptx', '../examples/filter.ptx', '../examples/jacobi.ptx', '../examples/monte_carlo.ptx']
  bench_ptx += fs.copyfile(file)
endforeach

# The checks pass over every byte of every result, and take most of a run unless they are vectorised.
bench_args = ['-ftree-vectorize']
bench_inc = [include_directories('.'), internal_inc]
bench_deps = [gpx_dep, m_dep, threads_dep]

bench_harness_dep = declare_dependency(
  link_with: static_library('bench_harness',
    'harness/arrays.c', 'harness/calls.c', 'harness/driver.c', 'harness/lane.c', 'harness/machine.c', 'harness/map.c',
    'harness/race.c', 'harness/text.c', 'harness/threads.c', 'harness/verdict.c',
    c_args: bench_args,
    include_directories: bench_inc,
    dependencies: bench_deps,
  ),
  sources: bench_ptx,
  compile_args: bench_args,
  include_directories: bench_inc,
  dependencies: bench_deps,
)

bench_scaling = executable('scaling',
  'scaling/json.c', 'scaling/main.c', 'scaling/measure.c', 'scaling/options.c', 'scaling/plot.c', 'scaling/staging.c',
  'scaling/table.c', '../lib/base/json.c', '../lib/base/bulk_copy.c',
  dependencies: bench_harness_dep,
)

bench_targets = executable('targets',
  'targets/balance.c', 'targets/calls.c', 'targets/copy.c', 'targets/filter.c', 'targets/huge_job.c',
  'targets/jacobi.c', 'targets/jobs.c', 'targets/main.c', 'targets/monte_carlo.c', 'targets/resources.c',
  'targets/setup.c', 'targets/trace.c', 'targets/two_cpus.c',
  include_directories: '../examples',
  dependencies: bench_harness_dep,
)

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

run_target('ptx', command: find_program('../tools/make-ptx'))

# The programs look for their PTX in their own folder.
example_ptx = []
foreach name : ['csr', 'filter', 'jacobi', 'monte_carlo', 'saxpy']
  example_ptx += fs.copyfile(name + '.ptx')
endforeach

example_dep = declare_dependency(
  link_with: static_library('example_common', 'common.c', dependencies: gpx_dep),
  sources: example_ptx,
  include_directories: include_directories('.'),
  dependencies: [gpx_dep, m_dep, threads_dep],
)

examples = {'saxpy': executable('saxpy', 'saxpy.c', dependencies: gpx_dep)}
foreach name : ['by_hand', 'csr', 'filter', 'jacobi', 'list_devices', 'monte_carlo']
  examples += {name: executable(name, name + '.c', dependencies: example_dep)}
endforeach

if cuda_root != ''
  foreach name, library : {'matmul': 'cublas', 'cuda_runtime': 'cudart'}
    library_dep = cc.find_library(library, dirs: cuda_root / 'lib64', required: false)
    if library_dep.found()
      examples += {name: executable(name, name + '.c',
        include_directories: include_directories(cuda_root / 'include', is_system: true),
        dependencies: [example_dep, library_dep],
      )}
    endif
  endforeach
endif

# GCC makes the device code when it links, and the table that it adds for it is not position-independent.
offload_args = ['-fopenmp', '-foffload=nvptx-none', '-foffload-options=nvptx-none=-misa=sm_75', '-no-pie']
openmp = get_option('openmp')
if openmp.allowed()
  can_offload = cc.get_id() == 'gcc' and cc.links('int main(void) {\n#pragma omp target\n;\n}',
    args: offload_args, name: 'OpenMP offload to NVIDIA GPUs')
  if openmp.require(can_offload, error_message: 'it needs GCC with its nvptx offload compiler').allowed()
    examples += {'openmp': executable('openmp', 'openmp.c',
      c_args: '-fopenmp',
      link_args: offload_args,
      dependencies: example_dep,
    )}
  endif
endif

mpi_dep = dependency('ompi-c', include_type: 'system', required: get_option('mpi'))
mpirun = find_program('mpirun', required: get_option('mpi'))
if mpi_dep.found() and mpirun.found()
  examples += {'mpi': executable('mpi', 'mpi.c', dependencies: [example_dep, mpi_dep])}
endif

if halide_compiler_dep.found()
  subdir('halide')
endif
if gpx_mlir_dep.found()
  subdir('mlir')
endif
subdir('python')

if get_option('tests').allowed()
  subdir('tests')
endif

check_run = find_program('check_run.py')
example_saxpy_ptx = meson.current_source_dir() / '../saxpy.ptx'

# cuBLAS cannot run on simulated devices, so there the same program is linked with a stand-in.
examples += {'matmul_cublas_stand_in': executable('matmul_cublas_stand_in',
  '../matmul.c', 'cublas_stand_in/stand_in.c', fs.copyfile('cublas_stand_in/stand_in.ptx', 'stand_in.ptx'),
  include_directories: 'cublas_stand_in',
  dependencies: example_dep,
)}

# A case has a `name` and an `example`, and may have its `args`, the number of `devices`, `sim` options for gpx-sim, a
# `launcher` and more `checks` for check_run.py. Every device must report some work, unless `shares` is false.
sim_cases = [
  {'name': 'saxpy', 'example': 'saxpy', 'args': [example_saxpy_ptx], 'devices': 4,
   'shares': false, 'checks': ['--expect=used: 4']},
  {'name': 'saxpy-no-such-file', 'example': 'saxpy', 'args': ['absent.ptx'], 'devices': 1,
   'shares': false, 'checks': ['--status=1', '--expect=absent.ptx']},
  {'name': 'list_devices', 'example': 'list_devices', 'devices': 3,
   'shares': false, 'checks': ['--expect=device 2: .*GPU-']},
  {'name': 'by_hand', 'example': 'by_hand', 'devices': 4},
  {'name': 'filter-chunks-under-halo', 'example': 'filter', 'args': ['5', '23', '1'], 'devices': 8},
  {'name': 'filter-one-pixel', 'example': 'filter', 'args': ['1', '1'], 'devices': 3, 'shares': false},
  {'name': 'jacobi-fewer-rows-than-devices', 'example': 'jacobi', 'args': ['8', '5', '2'], 'devices': 8,
   'shares': false},
  {'name': 'csr-enough-room', 'example': 'csr', 'args': ['300', '300'], 'devices': 2},
  {'name': 'matmul_cublas_stand_in-over-device-memory', 'example': 'matmul_cublas_stand_in',
   'args': ['1200', '512', '1'], 'devices': 2, 'sim': ['--memory', '1']},
  {'name': 'monte_carlo-same-bits', 'example': 'monte_carlo', 'args': ['5000'], 'devices': 8,
   'checks': ['--same-on-one']},
  {'name': 'bad-argument', 'example': 'filter', 'args': ['12x'], 'devices': 1,
   'shares': false, 'checks': ['--status=1', '--expect=WIDTH: a whole number']},
  {'name': 'openmp-refuses-the-host', 'example': 'openmp', 'devices': 1, 'launcher': ['env', 'OMP_TARGET_OFFLOAD=disabled'],
   'shares': false, 'checks': ['--status=1', '--expect=needs a real GPU']},
]
gpu_cases = [
  {'name': 'saxpy', 'example': 'saxpy', 'args': [example_saxpy_ptx], 'shares': false},
  {'name': 'list_devices', 'example': 'list_devices', 'shares': false, 'checks': ['--expect=device 0: ']},
  {'name': 'by_hand', 'example': 'by_hand'},
  {'name': 'monte_carlo', 'example': 'monte_carlo'},
  {'name': 'cuda_runtime', 'example': 'cuda_runtime', 'shares': false},
  {'name': 'openmp', 'example': 'openmp'},
]
views_cases = [
  {'name': 'by_hand', 'example': 'by_hand', 'devices': 2},
  {'name': 'monte_carlo-same-bits', 'example': 'monte_carlo', 'args': ['5000000000'], 'devices': 8,
   'checks': ['--same-on-one']},
]

stops_cleanly = ['--interrupt', '--status=130', '--expect=stopped early']
overflows = '--expect=too little'
gpu_cases += {'name': 'monte_carlo-interrupted', 'example': 'monte_carlo', 'args': ['100000000000000'],
              'checks': stops_cleanly}

foreach devices : [1, 2, 3, 8]
  foreach case : [
    {'name': 'filter', 'example': 'filter', 'args': ['19', '41']},
    {'name': 'monte_carlo', 'example': 'monte_carlo', 'args': ['4001']},
    {'name': 'monte_carlo-interrupted', 'example': 'monte_carlo', 'args': ['100000000000', '1000'],
     'shares': false, 'checks': stops_cleanly + ['--expect=same bits as on the CPU']},
    {'name': 'matmul_cublas_stand_in', 'example': 'matmul_cublas_stand_in', 'args': ['1100', '13', '7']},
    {'name': 'jacobi', 'example': 'jacobi', 'args': ['12', '19', '2']},
    {'name': 'csr', 'example': 'csr', 'args': ['1200', '10'], 'checks': [overflows]},
  ]
    sim_cases += case + {'devices': devices}
  endforeach
endforeach

# Each context on a real GPU takes time to make, so a workload gets one number of views. cuBLAS cannot run on them.
foreach case : [
  {'name': 'filter', 'example': 'filter', 'args': ['1001', '403'], 'devices': 3},
  {'name': 'jacobi', 'example': 'jacobi', 'args': ['512', '509', '2'], 'devices': 8},
  {'name': 'csr', 'example': 'csr', 'args': ['300000'], 'devices': 3, 'checks': [overflows]},
]
  gpu_cases += case
  views_cases += case
endforeach
matmul_args = ['4100', '1000', '515']
gpu_cases += {'name': 'matmul', 'example': 'matmul', 'args': matmul_args}
views_cases += {'name': 'matmul_cublas_stand_in', 'example': 'matmul_cublas_stand_in', 'args': matmul_args, 'devices': 2}

if 'mpi' in examples
  # On this machine alone: shared memory between the ranks, loopback to mpirun, and no search for displays.
  on_ranks = [
    'env', 'HWLOC_COMPONENTS=-gl,-opencl', mpirun.full_path(), '--host', 'localhost', '--oversubscribe',
    '--bind-to', 'none', '--allow-run-as-root',
    '--mca', 'pml', 'ob1', '--mca', 'btl', 'self,vader', '--mca', 'osc', 'sm', '--mca', 'oob_tcp_if_include', 'lo', '-n',
  ]
  mpi_case = {'name': 'mpi-2-ranks', 'example': 'mpi', 'args': ['100003'], 'devices': 4, 'launcher': on_ranks + ['2']}
  sim_cases += [
    mpi_case,
    mpi_case + {'name': 'mpi-3-ranks', 'launcher': on_ranks + ['3']},
    mpi_case + {'name': 'mpi-5-ranks', 'launcher': on_ranks + ['5'], 'devices': 2},
  ]
  views_cases += mpi_case + {'args': ['10000019']}
endif

foreach suite, cases : {'sim': sim_cases, 'gpu': gpu_cases, 'views': views_cases}
  foreach case : cases
    if case['example'] not in examples
      continue
    endif
    name = 'example-' + case['name']
    command = [examples[case['example']]] + case.get('args', [])
    checks = ['--expect=device \\d+: [1-9]']
    if suite != 'gpu'
      devices = case['devices'].to_string()
      name += '-on-' + devices
      command = [gpx_sim, '-n', devices] + (suite == 'views' ? ['--real'] : case.get('sim', [])) + command
      checks = ['--devices', devices]
    endif
    args = (case.get('shares', true) ? checks : []) + case.get('checks', []) + ['--'] + case.get('launcher', []) + command
    if suite == 'sim'
      test(name, check_run, args: args, suite: suite, timeout: 120)
    else
      test(name, with_gpu, args: [check_run.full_path()] + args, suite: suite, timeout: 120)
    endif
  endforeach
endforeach

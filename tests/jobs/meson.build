fs.copyfile('kernels.ptx')
fs.copyfile('check_trace.py')

random_job_sources = files('random_job.c', 'random_loop.c', 'reference.c')
job_fixture = static_library('job_fixture', 'fixture.c', 'main.c', random_job_sources, dependencies: test_support_dep)

jobs = executable('jobs',
  'arguments.c', 'arrays.c', 'async.c', 'callbacks.c', 'chunks.c', 'collectives.c', 'failures.c', 'globals.c',
  'groups.c', 'halos.c', 'isolation.c', 'kernel_checks.c', 'loops.c', 'memory.c', 'memory_limit.c', 'parameters.c',
  'planes.c', 'properties.c', 'ragged.c', 'ragged_arrays.c', 'reductions.c', 'refusals.c', 'same_answer.c', 'staging.c',
  'tasks.c', 'threads.c', 'trace.c', 'variable.c',
  link_with: job_fixture,
  dependencies: test_support_dep,
)
tests_on_every_driver += {'jobs': jobs}
large_tests_on_every_driver += {
  'jobs-large': executable('large', 'large.c', link_with: job_fixture, dependencies: test_support_dep),
}

test('jobs-on-9-devices', gpx_sim, args: ['-n', '9', jobs], env: {'TEST_FILTER': '*_number_of_devices'},
  suite: 'sim', timeout: 300,
)
test('jobs-on-partitions', gpx_sim, args: ['-n', '1', jobs], env: {'TEST_FILTER': '*random_*'},
  suite: 'sim', timeout: 300,
)

test('job-macros', executable('macros', 'misused_macros.c', include_directories: public_inc), suite: 'host')
foreach name, misuse : {'void-input': '-DINPUT=untyped', 'pointer-as-list': '-DLIST=pointer'}
  test('job-macros-refuse-' + name, find_program('env'),
    args: [cc.cmd_array(), '-fsyntax-only', '-I', meson.project_source_root() / 'include', misuse,
           files('misused_macros.c')],
    should_fail: true,
    suite: 'host',
  )
endforeach

test_inc = [public_inc, internal_inc, include_directories('..', '../../tools')]
test_system_deps = [cmocka_dep, threads_dep, dl_dep, m_dep]

test_harness = static_library('test_harness',
  'asserts.c', 'cases.c', 'child.c', 'driver.c', 'files.c', 'gate.c', 'random.c', 'threads.c', 'work.c',
  'entry_points.c', 'world.c',
  include_directories: test_inc,
  dependencies: test_system_deps,
)

# The harness without libgpx.so, for a program that has the library compiled into it.
test_harness_dep = declare_dependency(
  link_with: test_harness,
  include_directories: test_inc,
  dependencies: test_system_deps,
)

test_support_dep = declare_dependency(dependencies: [test_harness_dep, gpx_dep])

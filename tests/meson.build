# A folder below builds its programs with test_support_dep, and lists those that run on all three drivers:
#
#     tests_on_every_driver += {'core-streams': executable('streams', 'streams.c', dependencies: test_support_dep)}
#
# It copies the files that they read into the build folder, where test_file() finds them:
#
#     fs.copyfile('basic.ptx')
tests_on_every_driver = {}
large_tests_on_every_driver = {}

subdir('support')
subdir('kernels')
subdir('ptx')
subdir('sim')
subdir('headers')
subdir('plan')
subdir('core')
subdir('facts')
subdir('modules')
subdir('process')
subdir('jobs')
subdir('shapes')
subdir('faults')
subdir('fuzz')
subdir('adapters')
subdir('info')
subdir('abi')
subdir('docs')

foreach extra_suites : [[], ['large']]
  foreach name, program : extra_suites == [] ? tests_on_every_driver : large_tests_on_every_driver
    # These are the longest, so they start first.
    test(name, gpx_sim, args: ['-n', '4', program], suite: ['sim'] + extra_suites, timeout: 300, priority: 1)
    test(name, with_gpu, args: [program], suite: ['gpu'] + extra_suites, timeout: 300)
    test(name, with_gpu, args: [gpx_sim, '--real', '-n', '4', program], suite: ['views'] + extra_suites, timeout: 300)
  endforeach
endforeach

plugin_host = executable('plugin-host', 'plugin_host.c', include_directories: public_inc, dependencies: dl_dep)

tests_on_every_driver += {'process': executable('process', test_main,
  'loading.c', 'machines.c', 'faults.c', 'resets.c', 'forks.c', 'exits.c',
  c_args: '-DTOOLKIT_STUB="@0@"'.format(cuda_root / 'lib64/stubs/libcuda.so'),
  dependencies: test_support_dep,
  link_depends: plugin_host,
)}

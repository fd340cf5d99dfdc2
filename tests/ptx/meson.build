fs.copyfile('kernels.ptx')

ptx_harness = static_library('ptx-harness', 'harness.c', dependencies: [ptx_dep, cmocka_dep])

foreach name : ['compiled', 'faults', 'instructions', 'parsing']
  test('ptx-' + name,
    executable(name, name + '.c', link_with: ptx_harness, dependencies: [ptx_dep, cmocka_dep, threads_dep]),
    suite: 'host',
    timeout: 120,
  )
endforeach

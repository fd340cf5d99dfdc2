test('dealing', executable('dealing', 'dealing.c', link_with: gpx_static, dependencies: test_harness_dep), suite: 'host')

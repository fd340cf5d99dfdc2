bench_python = find_program('python3')
bench_env = {
  'BENCH_FOLDER': meson.current_build_dir() / '..',
  'GPX_SIM': gpx_sim.full_path(),
  'GPX_LIBRARY': gpx_shared.full_path(),
  'PYTHONDONTWRITEBYTECODE': '1',
}

bench_tests = {'scaling': bench_scaling, 'targets': bench_targets}
# Python cannot load a library that was built for a sanitizer.
if get_option('b_sanitize') == 'none'
  bench_tests += {'peers': gpx_shared}
endif
foreach name, program : bench_tests
  test('bench-' + name, bench_python, args: files('test_@0@.py'.format(name)), env: bench_env,
    depends: [program, gpx_sim], suite: 'sim', timeout: 300)
endforeach

foreach program : [bench_matrix_product]
  test('bench-matrix-product', with_gpu, args: [program, '--order=512', '--rounds=1'], suite: 'gpu')
endforeach

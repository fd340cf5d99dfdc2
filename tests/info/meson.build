test('gpx-info', find_program('python3'), args: [files('test_info.py'), gpx_sim, gpx_info], suite: 'sim')
test('gpx-info on the GPU', with_gpu, args: [gpx_info, '--json'], suite: 'gpu')

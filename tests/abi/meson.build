# Not gpx_dep, which would bring today's headers. The rest of the ABI gate runs from .ci/run.
abi_client = executable('client', 'client.c', include_directories: 'include-1.0', link_with: gpx_shared)
abi_client_command = [abi_client, files('../../examples/saxpy.ptx')]

test('1.0 client', gpx_sim, args: ['-n', '4', abi_client_command], suite: 'sim')
test('1.0 client on the GPU', with_gpu, args: abi_client_command, suite: 'gpu')

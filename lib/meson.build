gpx_sources = files(
  'base/bulk_copy.c', 'base/clock.c', 'base/copiers.c', 'base/error.c', 'base/file.c', 'base/fork.c', 'base/json.c',
  'base/ranges.c', 'base/rows.c', 'base/sized.c', 'base/threads.c', 'base/topology.c', 'base/trace.c',
  'driver/driver.c', 'driver/image.c', 'driver/nvrtc.c', 'driver/result.c',
  'device/context.c', 'device/device.c', 'device/device_calls.c', 'device/enumerate.c', 'device/event.c',
  'device/memory.c', 'device/pages.c', 'device/partition.c', 'device/pinned.c', 'device/place.c',
  'device/selection.c', 'device/split.c', 'device/staging.c', 'device/stream.c', 'device/stream_pool.c',
  'kernel/code.c', 'kernel/function.c', 'kernel/launch.c', 'kernel/loads.c', 'kernel/module.c',
  'kernel/parameters.c',
  'transfer/conveyor.c', 'transfer/copy.c', 'transfer/fill.c', 'transfer/peer.c', 'transfer/peering.c',
  'transfer/relay.c', 'transfer/trial.c',
  'plan/argument.c', 'plan/cut.c', 'plan/dealer.c', 'plan/edges.c', 'plan/footprint.c', 'plan/layout.c',
  'plan/numbers.c', 'plan/plan.c', 'plan/shards.c',
  'dispatch/array.c', 'dispatch/compact.c', 'dispatch/equip.c', 'dispatch/group.c', 'dispatch/halo.c',
  'dispatch/isolation.c', 'dispatch/lane.c', 'dispatch/ledger.c', 'dispatch/member.c', 'dispatch/prepare.c',
  'dispatch/results.c', 'dispatch/roster.c', 'dispatch/run.c', 'dispatch/scatter_gather.c', 'dispatch/slot.c',
  'dispatch/timeline.c', 'dispatch/turns.c',
)
subdir('dispatch')

gpx_options = {
  'include_directories': [public_inc, internal_inc],
  'dependencies': [threads_dep, dl_dep],
  'gnu_symbol_visibility': 'hidden',
  'install': true,
}

gpx_static = static_library('gpx', gpx_sources, pic: true, kwargs: gpx_options)

# The library's threads outlive any dlclose, hence nodelete.
gpx_shared = shared_library('gpx',
  objects: gpx_static.extract_all_objects(recursive: false),
  version: meson.project_version(),
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'gpx.map', '-Wl,--no-undefined-version',
    '-Wl,-Bsymbolic-functions', '-Wl,-z,nodelete',
  ],
  link_depends: 'gpx.map',
  kwargs: gpx_options,
)

gpx_dep = declare_dependency(link_with: gpx_shared, include_directories: public_inc)
meson.override_dependency('gpx', gpx_dep)

pkgconfig.generate(gpx_shared, name: 'gpx', description: 'Puts every NVIDIA GPU of a machine to work')

gpx_info = executable('gpx-info', 'main.c', '../../lib/base/json.c',
  include_directories: internal_inc,
  dependencies: gpx_dep,
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)

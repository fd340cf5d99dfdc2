subdir('ptx')

sim_inc = include_directories('.')
stand_in_dir = get_option('libdir') / 'gpx-sim'

# Worker threads outlive any dlclose. A view and the driver beneath it export the same names, and each must
# bind to its own.
stand_in_options = {
  'soversion': '1',
  'gnu_symbol_visibility': 'hidden',
  'link_args': ['-Wl,-z,nodelete', '-Wl,-Bsymbolic'],
  'install': true,
}
stand_in_dep = declare_dependency(
  sources: files('common/entry.c', 'common/ledger.c', 'common/pci.c', 'common/settings.c'),
  include_directories: [sim_inc, internal_inc],
  dependencies: [threads_dep, dl_dep],
)
subdir('simulated')
subdir('view')

# The way from the installed launcher to the stand-ins, kept relative so that the prefix can move.
from_parts = (get_option('prefix') / get_option('bindir')).split('/')
to_parts = (get_option('prefix') / stand_in_dir).split('/')
way_up = []
way_down = []
foreach i : range(from_parts.length() + to_parts.length())
  if way_up + way_down != [] or from_parts.get(i, '') != to_parts.get(i, '')
    way_up += i < from_parts.length() ? '..' : []
    way_down += to_parts.get(i, [])
  endif
endforeach

gpx_sim = executable('gpx-sim', 'launcher.c', 'common/settings.c',
  c_args: '-DINSTALLED_STAND_INS="@0@"'.format('/'.join(way_up + way_down)),
  dependencies: dl_dep,
  link_depends: [simulated_driver, view_driver],
  install: true,
)

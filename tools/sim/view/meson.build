view_driver = shared_library('cuda',
  files('context.c', 'device.c', 'forward.c', 'handles.c', 'memory.c', 'resources.c'),
  dependencies: stand_in_dep,
  install_dir: stand_in_dir / 'view',
  kwargs: stand_in_options,
)

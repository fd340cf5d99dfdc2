configure_file(
  input: 'compact_ptx.h.in',
  output: 'compact_ptx.h',
  configuration: {'PTX': fs.read('compact.ptx').replace('"', '\\"').replace('\n', '\\n')},
)

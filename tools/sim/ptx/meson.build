ptx_lib = static_library('ptx',
  'arena.c', 'block.c', 'compare.c', 'convert.c', 'decode.c', 'decode_control.c', 'decode_memory.c', 'execute.c',
  'floating.c', 'functions.c', 'integer.c', 'lexer.c', 'link.c', 'memory.c', 'mnemonic.c', 'module.c', 'operands.c',
  'real.c', 'report.c', 'symbols.c', 'variables.c', 'warp.c',
  dependencies: m_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

ptx_dep = declare_dependency(link_with: ptx_lib, include_directories: include_directories('.'), dependencies: m_dep)

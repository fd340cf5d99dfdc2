# The adapters see the public headers and nothing else of the library.
adapters_inc = include_directories('.')
adapter_registry = files('common/registry.c')

subdir('halide')
subdir('mlir')

summary({'Halide': gpx_halide_dep.found(), 'MLIR': gpx_mlir_dep.found()}, section: 'Adapters', bool_yn: true)

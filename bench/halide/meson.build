stock_blur = shared_library('stock_blur', 'stock.c',
  dependencies: [plain_blur_dep, gpx_dep],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'stock.map',
  link_depends: 'stock.map',
)

halide_bench = executable('halide-blur', 'main.c', blur_job_source, picture_source,
  link_with: stock_blur,
  dependencies: [bench_harness_dep, blur_dep],
)

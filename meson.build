project('gpx', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
pkgconfig = import('pkgconfig')

add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wwrite-strings', '-Wpointer-arith', '-Wimplicit-fallthrough', '-Wno-missing-field-initializers',
), language: 'c')

threads_dep = dependency('threads')
dl_dep = cc.find_library('dl', required: not cc.has_function('dlopen'))
m_dep = cc.find_library('m')
cmocka_dep = dependency('cmocka', required: get_option('tests'))

internal_inc = include_directories('lib')

subdir('tools/sim')

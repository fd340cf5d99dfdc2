include_folder = meson.project_source_root() / 'include'
check_headers = find_program('check-headers')

static_library('macros', 'macros.c', include_directories: public_inc)
test('headers-c11', check_headers, args: [include_folder, cc.cmd_array(), '-x', 'c', '-std=c11'], suite: 'host')

if add_languages('cpp', native: false, required: false)
  cpp = meson.get_compiler('cpp')
  test('headers-c++17', check_headers, args: [include_folder, cpp.cmd_array(), '-x', 'c++', '-std=c++17'], suite: 'host')

  # An older toolkit lacks some of the constants.
  toolkit_args = ['-isystem', cuda_root / 'include']
  if cuda_root != '' and cpp.compiles('''
      #include <cudaTypedefs.h>
      #include <nvrtc.h>
      static_assert(CUDA_VERSION >= 13000, "");''', args: toolkit_args, name: 'CUDA 13 headers')
    test('headers-toolkit', executable('toolkit', 'toolkit.cpp', include_directories: test_inc, cpp_args: toolkit_args),
      suite: 'host',
    )
  endif
endif

test('headers-layers', find_program('check-layers'), args: meson.project_source_root() / 'lib', suite: 'host')

# Instrumentation brings libraries and calls of its own.
if get_option('b_sanitize') == 'none' and not get_option('b_coverage')
  test('library-imports', find_program('check-imports'), args: gpx_shared, suite: 'host')
endif

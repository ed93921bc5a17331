# Debian has Kokkos only as a part of Trilinos.
kokkos_dep = dependency('', required: false)
if opencl_dep.found() and add_languages('cpp', required: false, native: false)
  kokkos_core = meson.get_compiler('cpp').find_library('trilinos_kokkoscore', required: false)
  if kokkos_core.found()
    kokkos_dep = declare_dependency(dependencies: kokkos_core, compile_args: ['-isystem', '/usr/include/trilinos'])
    executable('solver', 'solver.cpp', 'device.c', include_directories: opencl_common, cpp_args: '-O1',
               dependencies: [kokkos_dep, opencl_dep, dl_dep], override_options: 'b_sanitize=none')
    shared_module('chain', 'chain.c', dependencies: dl_dep, override_options: 'b_sanitize=none')
    shared_module('tool', 'tool.c', override_options: 'b_sanitize=none')
  endif
endif

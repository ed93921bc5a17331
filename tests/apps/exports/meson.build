if opencl_dep.found()
  executable('cl-exports', 'cl-exports.c', c_args: ['-g', '-O0'], include_directories: [contracts, opencl_common],
             dependencies: opencl_dep)
endif

if opencl_dep.found()
  executable('cl-exports', 'cl-exports.c', c_args: ['-g', '-O0'], include_directories: [contracts, opencl_common],
             dependencies: opencl_dep)
endif
roctracer = shared_library('roctracer64', 'roctracer_stand_in.c', soversion: '4',
                           override_options: 'b_sanitize=none')
executable('pulse', 'pulse.c', link_with: roctracer, include_directories: contracts)

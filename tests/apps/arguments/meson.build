if is_variable('opencl_dep') and opencl_dep.found()
  executable('cl-arguments', 'cl-arguments.c', include_directories: [opencl_common, contracts],
             dependencies: [opencl_dep, threads_dep, dl_dep])
endif

# `stacks` and `rocm_headers` are those of ../rocm.
if is_variable('rocm_headers')
  foreach stack, how : stacks
    executable('rocm-arguments-' + stack, 'rocm-arguments.c', dependencies: rocm_headers,
               link_args: [how['link'], '-lamdhip64', '-lhsa-runtime64'],
               build_rpath: how['prefix'] / 'lib', override_options: ['b_sanitize=none'])
  endforeach
endif

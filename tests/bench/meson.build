if is_variable('cuda_headers')
  shared_module('bare-cupti', 'bare-cupti.c', dependencies: [cuda_headers, dl_dep, threads_dep],
                override_options: 'b_sanitize=none')
endif
if not opencl_dep.found()
  subdir_done()
endif
bench_includes = [contracts, opencl_common, include_directories('.')]
opencl_headers = opencl_dep.partial_dependency(compile_args: true)

executable('bench-opencl', 'bench-opencl.c', include_directories: bench_includes,
           dependencies: [opencl_dep, threads_dep])
executable('bench-opencl-gpu', 'bench-opencl-gpu.c', include_directories: bench_includes, dependencies: opencl_dep)
executable('bench-growth', 'bench-growth.c', include_directories: bench_includes,
           dependencies: [opencl_dep, threads_dep])
shared_module('floor', 'yardstick.c', include_directories: bench_includes, dependencies: [opencl_headers, dl_dep])
shared_module('pair', 'yardstick.c', include_directories: bench_includes, c_args: '-DPLAIN_PAIR',
              dependencies: [opencl_headers, lttng_ust_dep, dl_dep])

foreach stack, how : get_variable('stacks', {})
  executable('bench-hip-' + stack, 'bench-hip.c', include_directories: bench_includes, dependencies: rocm_headers,
             link_args: [how['link'], '-lamdhip64'],
             build_rpath: how['prefix'] / 'lib', override_options: 'b_sanitize=none')
endforeach

if opencl_dep.found()
  executable('cl-faults', 'cl-faults.c', c_args: '-g', include_directories: [opencl_common, contracts],
             dependencies: opencl_dep)
endif

# The rest runs on the ROCm stacks that ../rocm found.
if not is_variable('stacks')
  subdir_done()
endif
foreach stack, how : stacks
  executable('hip-faults-' + stack, 'hip-faults.c', dependencies: rocm_headers,
             link_args: [how['link'], '-lamdhip64'],
             build_rpath: how['prefix'] / 'lib', override_options: plain)
endforeach

if not has_openmp
  subdir_done()
endif
offload += '-DOFFLOAD'
tool = custom_target(input: 'ompt-tool.c', output: 'libompt-tool.so', build_by_default: true,
                     command: [openmp_clang, '-shared', '-fPIC', '@INPUT@', '-o', '@OUTPUT@'])
tool_object = custom_target(input: 'ompt-tool.c', output: 'ompt-tool.o',
                            command: [openmp_clang, '-c', '-fPIC', '@INPUT@', '-o', '@OUTPUT@'])
link_tool = ['-L@OUTDIR@', '-lompt-tool', '-Wl,-rpath,$ORIGIN']
foreach name, extra : {
  'omp-host': [],
  'omp-regions': offload,
  'omp-regions-tool-linked': [offload, link_tool],
  'omp-regions-tool-inside': [offload, tool_object],
}
  custom_target(input: 'omp-regions.c', output: name, command: [openmp, '-g', '@INPUT@', extra], depends: tool,
                build_by_default: true)
endforeach

newer_runtime = custom_target(input: 'omp-6-runtime.c', output: 'libomptarget.so.stand-in',
                              command: [openmp_clang, '-shared', '-fPIC', '-Wl,-soname,libomptarget.so.stand-in',
                                        '@INPUT@', '-o', '@OUTPUT@'])
custom_target(input: ['omp-6.c', newer_runtime], output: 'omp-6', build_by_default: true,
              command: [openmp_clang, '@INPUT@', '-Wl,-rpath,$ORIGIN', '-o', '@OUTPUT@'])

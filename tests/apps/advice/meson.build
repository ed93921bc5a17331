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
             link_args: ['-L' + how['prefix'] / 'lib', '-Wl,--allow-shlib-undefined', '-lamdhip64'],
             build_rpath: how['prefix'] / 'lib', override_options: plain)
endforeach

if 'rocm6' not in stacks or not fs.exists(llvm19 / 'libomptarget.devicertl.a')
  subdir_done()
endif
openmp = [clang19, '-O2', '-g', '-fopenmp', '-L' + llvm19, '-Wl,-rpath,' + llvm19, '-o', '@OUTPUT@']
offload = ['-DOFFLOAD', '--offload-arch=gfx942', '-nogpulib', llvm19 / 'libomptarget.devicertl.a']
tool = custom_target(input: 'ompt-tool.c', output: 'libompt-tool.so', build_by_default: true,
                     command: [clang19, '-O2', '-shared', '-fPIC', '@INPUT@', '-o', '@OUTPUT@'])
tool_object = custom_target(input: 'ompt-tool.c', output: 'ompt-tool.o',
                            command: [clang19, '-O2', '-c', '-fPIC', '@INPUT@', '-o', '@OUTPUT@'])
link_tool = ['-L@OUTDIR@', '-lompt-tool', '-Wl,-rpath,$ORIGIN']
foreach name, extra : {
  'omp-host': [],
  'omp-regions': offload,
  'omp-regions-tool-linked': [offload, link_tool],
  'omp-regions-tool-inside': [offload, tool_object],
}
  custom_target(input: 'omp-regions.c', output: name, command: [openmp, '@INPUT@', extra], depends: tool,
                build_by_default: true)
endforeach

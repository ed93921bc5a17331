marker_includes = [contracts, include_directories('../../../interceptors/backends/roctx')]
unsanitized = ['b_sanitize=none']

# No package has ROCTx, so the programs link stand-ins under the two libraries' names.
roctx_old = shared_library('roctx64', 'roctx_stand_in.c', soversion: '4',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'roctx64.map', link_depends: 'roctx64.map',
  include_directories: marker_includes, override_options: unsanitized)
roctx_new = shared_library('rocprofiler-sdk-roctx', 'roctx_stand_in.c', soversion: '1', c_args: '-DSDK',
  include_directories: marker_includes, override_options: unsanitized)
early = shared_library('marks-early', 'early.c', link_with: roctx_old,
  include_directories: marker_includes, override_options: unsanitized)

marker_program = {'include_directories': marker_includes, 'override_options': unsanitized}
executable('marked-old', 'marked.c', link_with: [roctx_old, early], c_args: '-DEARLY',
  dependencies: threads_dep, kwargs: marker_program)
executable('marked-new', 'marked.c', link_with: roctx_new, dependencies: threads_dep, kwargs: marker_program)
executable('finds-roctx', 'finds_roctx.c', dependencies: dl_dep, kwargs: marker_program)

phases = static_library('phases', 'phases.c', kwargs: marker_program)
if opencl_dep.found()
  executable('example', meson.project_source_root() / 'examples/markers.c', dependencies: opencl_dep,
    kwargs: marker_program)
  executable('phases-cl', 'gpu_opencl.c', link_whole: phases, link_with: roctx_new,
    include_directories: opencl_common, dependencies: [opencl_dep, threads_dep], override_options: unsanitized)
endif
foreach stack, how : get_variable('stacks', {})
  object = custom_target(input: 'gpu_hip.hip', output: 'gpu-hip-@0@.o'.format(stack),
    command: [how['compile'], '-O2', '-gline-tables-only', '-fno-exceptions', '-fPIC', '-c', '@INPUT@',
              '-I' + meson.project_source_root() / 'interceptors/backends/roctx', '-o', '@OUTPUT@'],
    depend_files: ['gpu.h', '../rocm/busy.h'])
  executable('phases-' + stack, object, link_whole: phases, link_with: roctx_new, dependencies: threads_dep,
    link_args: [how['link'], '-lamdhip64', '-lhsa-runtime64'],
    build_rpath: how['prefix'] / 'lib', link_language: 'c', override_options: unsanitized)
endforeach

if opencl_dep.found() and add_languages('cpp', required: false, native: false)
  executable('sites', 'sites.cpp', cpp_args: ['-g', '-O2'], dependencies: [opencl_dep, threads_dep, dl_dep],
    override_options: unsanitized + ['b_lto=false'])
endif

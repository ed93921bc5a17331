opencl_dep = dependency('OpenCL', required: false)
opencl_common = include_directories('.')
if not opencl_dep.found()
  subdir_done()
endif

executable('heat', meson.project_source_root() / 'examples/heat.c', dependencies: opencl_dep)

foreach name : ['cl-calls', 'cl-commands', 'cl-devices', 'cl-guest', 'cl-kinds', 'cl-steps', 'cl-waits']
  executable(name, name + '.c', dependencies: [opencl_dep, threads_dep, dl_dep])
endforeach
executable('cl-fault', 'cl-fault.c', dependencies: opencl_dep, c_args: '-fno-builtin', export_dynamic: true)
executable('cl-dynamic', 'cl-dynamic.c', dependencies: [opencl_dep.partial_dependency(compile_args: true), dl_dep])
foreach name : ['cl-shim', 'cl-as-amd', 'cl-spy']
  shared_module(name, name + '.c', dependencies: [opencl_dep.partial_dependency(compile_args: true), dl_dep])
endforeach
executable('cl-linked', 'cl-linked.c', link_with: shared_library('cl-plugin', 'cl-plugin.c', dependencies: opencl_dep))

if get_option('b_sanitize') != 'thread' and cc.has_link_argument('-fsanitize=address')
  executable('cl-calls-asan', 'cl-calls.c', dependencies: [opencl_dep, threads_dep],
             c_args: '-fsanitize=address', link_args: '-fsanitize=address')
endif
if add_languages('cpp', required: false, native: false)
  executable('cl-throw', 'cl-throw.cpp', dependencies: opencl_dep)
endif

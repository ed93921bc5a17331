opencl_dep = dependency('OpenCL', required: false)
opencl_common = include_directories('.')
if not opencl_dep.found()
  subdir_done()
endif

foreach name : [
  'cl-calls',
]
  executable(name, name + '.c', dependencies: [opencl_dep, threads_dep, dl_dep])
endforeach

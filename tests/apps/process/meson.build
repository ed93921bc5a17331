executable('signal-log', 'signal-log.c')
shared_module('high-cpu', 'high-cpu.c', override_options: 'b_sanitize=none')

if cc.links('int main(void) { return 0; }', args: '-static', name: 'static programs')
  executable('static-program', 'static-program.c', link_args: '-static', override_options: 'b_sanitize=none')
endif

foreach name, package : {'mpich': 'mpich', 'openmpi': 'ompi-c'}
  mpi_dep = dependency(package, required: false, include_type: 'system')
  if mpi_dep.found() and opencl_dep.found()
    executable(name + '-calls', 'mpi-calls.c', include_directories: opencl_common,
               dependencies: [mpi_dep, opencl_dep], override_options: 'b_sanitize=none')
  endif
endforeach
if cc.has_header('valgrind/memcheck.h')
  shared_module('defined-bytes', 'defined-bytes.c', override_options: ['b_sanitize=none'])
endif

unsanitized_program = {'override_options': 'b_sanitize=none'}
mpi_deps = {}
foreach name, package : {'mpich': 'mpich', 'openmpi': 'ompi-c'}
  mpi_dep = dependency(package, required: false, include_type: 'system')
  if mpi_dep.found()
    mpi_deps += {name: mpi_dep}
    # GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no room.
    flags = ['-g', cc.get_supported_arguments('-Wno-stringop-overflow')]
    foreach program : ['traffic', 'scenes']
      executable(program + '-' + name, program + '.c', c_args: flags, include_directories: contracts,
                 dependencies: mpi_dep, kwargs: unsanitized_program)
    endforeach
    foreach tool : ['pmpi-tool', 'pmpi-clock']
      shared_module(tool + '-' + name, tool + '.c', dependencies: mpi_dep, kwargs: unsanitized_program)
    endforeach
  endif
endforeach

# One under a name of its own, and one under the name of a real MPI.
foreach name : ['mpiseq', 'mpi_cray']
  executable('stub-' + name, 'stub.c', c_args: '-DPROGRAM', kwargs: unsanitized_program,
             link_with: shared_library(name, 'stub.c', kwargs: unsanitized_program))
endforeach
shared_module('weak-user', 'weak-user.c', kwargs: unsanitized_program)

nccl_headers = declare_dependency(include_directories: '../../../interceptors/backends/nccl')
if opencl_dep.found()
  nccl_stand_in = shared_library('nccl', 'nccl-stand-in.c', soversion: '2', include_directories: opencl_common,
                                 dependencies: [nccl_headers, opencl_dep], kwargs: unsanitized_program)
  executable('nccl-app', 'nccl-app.c', link_with: nccl_stand_in, dependencies: nccl_headers, kwargs: unsanitized_program)
endif

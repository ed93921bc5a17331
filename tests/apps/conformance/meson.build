# For each back end: libsubject-NAME.so, a driver that is linked with it, and a probe. See subject.h.
conformance_program = {'include_directories': contracts, 'override_options': ['b_sanitize=none']}
driver = static_library('driver', 'driver.c', kwargs: conformance_program)
driver_program = conformance_program + {'link_whole': driver, 'dependencies': [threads_dep, dl_dep]}
executable('driver', kwargs: driver_program)

# By back end: the 'source', what it needs to 'compile', and what it needs to 'link' the runtime.
subjects = {'roctx': {'compile': declare_dependency(include_directories: marker_includes),
                      'link': declare_dependency(link_with: roctx_new)}}
if opencl_dep.found()
  subjects += {'cl': {'compile': opencl_dep.partial_dependency(compile_args: true), 'link': opencl_dep}}
endif
if is_variable('stacks')
  foreach name, library : {'hip': '-lamdhip64', 'hsa': '-lhsa-runtime64'}
    subjects += {name: {'compile': rocm_headers,
                        'link': declare_dependency(link_args: [stacks['system']['link'], library])}}
  endforeach
endif
if is_variable('stand_in_driver')
  subjects += {'cuda': {'compile': cuda_headers, 'link': declare_dependency(link_with: stand_in_driver)},
               'nvtx': {'compile': cuda_headers, 'link': dl_dep}}
  if cudart.found()
    runtime = declare_dependency(dependencies: cudart, link_args: '-Wl,-rpath,' + ':'.join(cuda_library_dirs))
    subjects += {'cudart': {'compile': cuda_headers, 'link': runtime}}
  endif
endif
if kokkos_dep.found()
  subjects += {'kokkos': {'source': 'kokkos.cpp', 'compile': kokkos_dep.partial_dependency(compile_args: true),
                          'link': kokkos_dep}}
endif
if 'mpich' in mpi_deps
  subjects += {'mpi': {'compile': mpi_deps['mpich'].partial_dependency(compile_args: true, includes: true),
                       'link': mpi_deps['mpich']}}
endif
if is_variable('nccl_stand_in')
  subjects += {'nccl': {'compile': nccl_headers, 'link': declare_dependency(link_with: nccl_stand_in)}}
endif
if ze_loader.found()
  subjects += {'ze': {'compile': declare_dependency(), 'link': ze_loader}}
endif

foreach name, subject : subjects
  source = subject.get('source', name + '.c')
  library = shared_library('subject-' + name, source, dependencies: [subject['compile'], subject['link']],
                           kwargs: conformance_program)
  executable('driver-' + name, link_with: library, link_args: '-Wl,--no-as-needed', kwargs: driver_program)
  executable('probe-' + name, 'probe.c', source, c_args: '-DPROBE', cpp_args: '-DPROBE',
             dependencies: [subject['compile'], dl_dep], kwargs: conformance_program)
endforeach

# Only clang can build this one. It offloads to the host, which a forked child can go on doing.
if get_variable('has_openmp', false)
  library = custom_target(input: 'omp.c', output: 'libsubject-omp.so', build_by_default: true,
    command: [openmp, '-shared', '-fPIC', '-fopenmp-targets=' + host_machine.cpu_family() + '-pc-linux-gnu', '@INPUT@'])
  executable('driver-omp', link_with: library, link_args: ['-Wl,--no-as-needed', lenient_link], kwargs: driver_program)
  custom_target(input: ['probe.c', 'omp.c'], output: 'probe-omp', build_by_default: true,
    command: [openmp_clang, '-D_GNU_SOURCE', '-DPROBE', '@INPUT@', '-o', '@OUTPUT@'])
endif

# Programs that use threads, forks, signals and the dynamic linker in the ways that could trip a tracer.
if not opencl_dep.found()
  subdir_done()
endif
bound_now = ['-Wl,-z,now']

shared_module('plugin', 'plugin.c', dependencies: threads_dep, link_args: bound_now)
shared_module('calls', 'calls.c', dependencies: opencl_dep, include_directories: opencl_common, link_args: bound_now)
executable('random-mix', 'random-mix.c', dependencies: [threads_dep, dl_dep], export_dynamic: true,
           link_args: bound_now, build_rpath: '$ORIGIN')
executable('cuda-hazards', 'cuda-hazards.c', dependencies: [threads_dep, dl_dep], export_dynamic: true,
           link_args: bound_now, build_rpath: '$ORIGIN')

early_handlers = shared_library('early-handlers', 'early-handlers.c', dependencies: threads_dep)
hazards = {'dependencies': [opencl_dep, threads_dep, dl_dep], 'include_directories': opencl_common}
executable('exit-in-tracepoint', 'exit-in-tracepoint.c', export_dynamic: true, kwargs: hazards)
executable('hazards', 'hazards.c', link_with: early_handlers, export_dynamic: true, kwargs: hazards)
executable('starters', 'starters.c')
if get_option('b_sanitize') == 'none' and cc.has_link_argument('-fsanitize=thread')
  executable('under-tsan', 'under-tsan.c', c_args: ['-g', '-fsanitize=thread'], link_args: '-fsanitize=thread',
             kwargs: hazards)
endif

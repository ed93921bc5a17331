ze_loader = cc.find_library('ze_loader', has_headers: 'level_zero/ze_ddi.h', required: false)
if not ze_loader.found()
  subdir_done()
endif

ze_program = {'override_options': 'b_sanitize=none', 'c_args': '-g', 'include_directories': contracts}
shared_library('ze_stand_in', 'stand-in-driver.c', 'stand-in-engine.c', 'stand-in-events.c', 'stand-in-lists.c',
               'stand-in-memory.c', dependencies: threads_dep, gnu_symbol_visibility: 'hidden', kwargs: ze_program)
ze_common = static_library('ze-common', 'common.c', 'spirv.c', kwargs: ze_program)
foreach name : ['ze-app', 'ze-random']
  executable(name, name + '.c', link_with: ze_common, dependencies: [ze_loader, threads_dep, dl_dep], kwargs: ze_program)
endforeach
executable('ze-tables', 'ze-tables.c', dependencies: dl_dep, kwargs: ze_program)

if opencl_dep.found()
  chipstar = shared_library('CHIP', 'chipstar-stand-in.c', link_with: ze_common,
                            dependencies: [ze_loader, opencl_dep, threads_dep], kwargs: ze_program)
  executable('chipstar-app', 'chipstar-app.c', link_with: chipstar, kwargs: ze_program)
endif

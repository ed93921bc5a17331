babeltrace_dep = dependency('babeltrace2', version: '>= 2.0')
glib_dep = dependency('glib-2.0', version: '>= 2.68')
iberty_dep = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')

# Everything but the plugin's registration, so that the unit tests and the fuzzer can link it.
analysis_sources = files('driver.c', 'options.c', '../tools/iprof-c/cli/option_table.c')
foreach folder : ['input', 'model', 'order', 'write', 'amd', 'report/advice', 'report/breakdown',
                  'report/callsites', 'report/cpu', 'report/communication',
                  'report/diff', 'report/listing', 'report/runs',
                  'report/tally', 'export/common', 'export/html',
                  'export/rocprof', 'export/sqlite', 'export/timeline']
  subdir(folder)
endforeach
analysis_deps = [babeltrace_dep, glib_dep, iberty_dep, threads_dep]
subdir('export')
analysis_deps += export_dependencies
analysis_includes = [contracts, include_directories('.', '../tools/iprof-c')]

analysis_lib = static_library('iprof-analysis', analysis_sources,
  include_directories: analysis_includes,
  dependencies: analysis_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)
analysis_dep = declare_dependency(link_with: analysis_lib, include_directories: analysis_includes,
  dependencies: analysis_deps)

analysis_plugin = shared_module('babeltrace-plugin-iprof', 'plugin.c',
  name_prefix: '',
  dependencies: analysis_dep,
  link_args: '-Wl,--exclude-libs,ALL',
  install: true, install_dir: private_libdir / 'plugins')

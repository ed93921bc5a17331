babeltrace_dep = dependency('babeltrace2', version: '>= 2.0')
glib_dep = dependency('glib-2.0', version: '>= 2.68')
iberty_dep = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')

# Everything but the plugin's registration, so that the unit tests and the fuzzer can link it.
analysis_sources = files(
  'audit.c',
  'callsites/callsites.c',
  'callsites/folded.c',
  'callsites/stacks.c',
  'decoder.c',
  'diff/changes.c',
  'diff/diff.c',
  'diff/titles.c',
  'driver.c',
  'explain/advice.c',
  'explain/breakdown.c',
  'explain/breakdown_json.c',
  'explain/breakdown_text.c',
  'explain/explain.c',
  'explain/gaps.c',
  'explain/rule.c',
  'explain/rules/alloc_in_loop.c',
  'explain/rules/copy_on_apu.c',
  'explain/rules/failed_calls.c',
  'explain/rules/leaked_memory.c',
  'explain/rules/pageable_async_copy.c',
  'explain/rules/rebuilt_program.c',
  'explain/rules/small_copies.c',
  'explain/rules/sync_after_every_launch.c',
  'explain/rules/tiny_kernels.c',
  'explain/site.c',
  'explain/sweep.c',
  'explain/windows.c',
  'link.c',
  'names.c',
  'options.c',
  'order/collect.c',
  'order/cursor.c',
  'order/join.c',
  'order/replay.c',
  'order/sorter.c',
  'order/spill.c',
  'progress.c',
  'reader.c',
  'refold.c',
  'run.c',
  'sink.c',
  'tally/metadata.c',
  'tally/rows.c',
  'tally/spread.c',
  'tally/tally.c',
  'tally/tally_json.c',
  'tally/tally_text.c',
  'tally/verdict.c',
  'timeline/gzip.c',
  'timeline/json.c',
  'timeline/lanes.c',
  'timeline/protobuf.c',
  'timeline/slices.c',
  'timeline/timeline.c',
  'timeline/tracks.c',
  'write/file.c',
  'write/json.c',
  'write/report.c',
  'write/text.c',
)
analysis_deps = [babeltrace_dep, glib_dep, iberty_dep, threads_dep]
subdir('export')
analysis_sources += export_sources
analysis_deps += export_dependencies
analysis_includes = [contracts, include_directories('.')]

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

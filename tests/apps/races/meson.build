# The guest's own sources under ThreadSanitizer, whatever the rest of the build has.
if not cc.has_link_argument('-fsanitize=thread')
  subdir_done()
endif
sanitized = {
  'include_directories': [guest_includes, launcher_includes,
                          include_directories('../../../interceptors/backends/hsa')],
  # GCC warns of the collector's fences, which order its reads of another process's memory.
  'c_args': ['-fsanitize=thread', '-g', '-Wno-unknown-warning-option', '-Wno-tsan'] + vendor_args,
  'link_args': '-fsanitize=thread',
  'dependencies': [glib_dep, dependency('libelf'), threads_dep, dl_dep],
  'override_options': ['b_sanitize=none'],
}
harness = static_library('harness', 'harness.c', recorder_sources, '../../../tools/iprof-c/summary/read_shared.c',
                         '../../../tools/iprof-c/record/gap_list.c', kwargs: sanitized)

executable('recorder', 'recorder.c', link_whole: harness, link_with: linker_lib, kwargs: sanitized)
correlation_sources = ['correlation.c']
foreach name : ['device/correlation', 'guest/guest', 'guest/pool']
  correlation_sources += '../../../interceptors/core/@0@.c'.format(name)
endforeach
executable('correlation', correlation_sources, kwargs: sanitized)
if 'hsa' in api_names
  signal_sources = ['signals.c']
  foreach name : ['submitter', 'timing/collector', 'timing/operations', 'timing/signals', 'timing/timestamps']
    signal_sources += '../../../interceptors/backends/hsa/@0@.c'.format(name)
  endforeach
  executable('signals', signal_sources, link_whole: harness, link_with: linker_lib, kwargs: sanitized)
endif

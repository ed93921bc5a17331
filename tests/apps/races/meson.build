# The recorder's own sources under ThreadSanitizer, whatever the rest of the build has.
if not cc.has_link_argument('-fsanitize=thread')
  subdir_done()
endif
races_args = ['-fsanitize=thread', '-O1', '-g']
executable('races', 'races.c', recorder_sources, meson.project_source_root() / 'tools/iprof-c/collect.c',
  include_directories: [guest_includes, include_directories('../../../tools/iprof-c')],
  # GCC warns of the collector's fences, which order its reads of another process's memory.
  c_args: races_args + cc.get_supported_arguments('-Wno-tsan'),
  link_args: races_args,
  link_with: linker_lib,
  dependencies: [glib_dep, threads_dep, dl_dep],
  override_options: ['b_sanitize=none'])

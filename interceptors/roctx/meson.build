api = {
  'name': 'roctx',
  'optional': true,
  'header': 'stdint.h', # the prototypes are our own
  'sources': files('door.c', 'hooks.c', 'labels.c', 'process_ranges.c', 'range.c', 'thread_ranges.c'),
}
install_headers(meson.project_source_root() / 'include/iprof/markers.h', subdir: 'iprof')

api = {
  'name': 'roctx',
  'optional': true,
  'header': 'stdint.h', # the prototypes are our own
  'sources': files('hooks.c', 'markers_header.c'),
}
install_headers(meson.project_source_root() / 'include/iprof/markers.h', subdir: 'iprof')
install_data('iprof_markers.py', install_dir: get_option('datadir') / 'iprof-c/python')

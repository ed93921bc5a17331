launcher_sources += files(
  'files.c',
  'install_paths.c',
  'proc.c',
  'resource_limits.c',
  'scratch.c',
  'text_input.c',
)

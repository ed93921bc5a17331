launcher_sources += files(
  'files.c',
  'install_paths.c',
  'proc.c',
  'scratch.c',
  'text_input.c',
)

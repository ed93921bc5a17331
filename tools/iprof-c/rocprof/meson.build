launcher_sources += files(
  'front_end.c',
  'placeholders.c',
  'text_file.c',
  'v1.c',
  'v3.c',
  'v3_input.c',
  'v3_options.c',
  'v3_translate.c',
)

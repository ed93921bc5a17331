launcher_sources += files(
  'help.c',
  'message.c',
  'option_table.c',
  'options.c',
)

launcher_sources += files(
  'event_list.c',
  'frames.c',
  'packed.c',
  'read_shared.c',
  'summary.c',
  'symbols.c',
)

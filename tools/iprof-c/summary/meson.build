launcher_sources += files(
  'ctf_writer.c',
  'event_list.c',
  'frames.c',
  'packed.c',
  'read_shared.c',
  'summary.c',
  'symbols.c',
)

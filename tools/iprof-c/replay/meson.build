launcher_sources += files(
  'copies.c',
  'crash_guard.c',
  'event_classes.c',
  'graph.c',
  'interrupts.c',
  'report.c',
  'runs.c',
  'salvage.c',
  'stream_reader.c',
  'timeline_link.c',
)

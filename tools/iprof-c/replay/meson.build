launcher_sources += files(
  'copies.c',
  'crash_guard.c',
  'graph.c',
  'interrupts.c',
  'report.c',
  'runs.c',
  'salvage.c',
  'timeline_link.c',
)

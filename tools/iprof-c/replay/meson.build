launcher_sources += files(
  'crash_guard.c',
  'graph.c',
  'report.c',
  'runs.c',
  'salvage.c',
  'timeline_link.c',
)

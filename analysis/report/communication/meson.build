analysis_sources += files(
  'communication.c',
  'excess.c',
  'overlap.c',
  'rows.c',
  'waits.c',
)

analysis_sources += files(
  'file.c',
  'json.c',
  'progress.c',
  'report.c',
  'text.c',
)

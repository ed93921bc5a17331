analysis_sources += files(
  'cpu_functions.c',
  'cpu_report.c',
)

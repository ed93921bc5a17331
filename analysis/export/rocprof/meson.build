analysis_sources += files(
  'csv.c',
  'info_files.c',
  'results.c',
  'results_filter.c',
  'stats_files.c',
  'sysinfo.c',
  'trace_files.c',
)

analysis_sources += files(
  'csv.c',
  'info_files.c',
  'results.c',
  'results_filter.c',
  'rocpd_tables.c',
  'rocprofv3.c',
  'stats_files.c',
  'summary.c',
  'sysinfo.c',
  'trace_files.c',
)

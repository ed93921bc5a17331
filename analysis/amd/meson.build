analysis_sources += files(
  'common.c',
  'counters.c',
  'counters_report.c',
  'faults_report.c',
  'hardware_files.c',
  'hardware_tables.c',
  'metric.c',
  'page_faults.c',
  'roofline.c',
  'roofline_plot.c',
  'samples.c',
  'samples_report.c',
)

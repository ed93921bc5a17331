analysis_sources += files(
  'run_tables.c',
  'span_tables.c',
  'sqlite.c',
  'stack_tables.c',
  'traffic_table.c',
)

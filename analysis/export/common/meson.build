analysis_sources += files(
  'csv_writer.c',
  'database.c',
  'export.c',
  'kernel_names.c',
  'scope.c',
  'span_ids.c',
  'vocabulary.c',
)

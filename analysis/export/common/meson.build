analysis_sources += files(
  'csv_writer.c',
  'database.c',
  'export.c',
  'span_ids.c',
  'vocabulary.c',
)

analysis_sources += files(
  'block_codec.c',
  'cursor.c',
  'intake.c',
  'join.c',
  'replay.c',
  'sorter.c',
  'spill.c',
  'window.c',
)

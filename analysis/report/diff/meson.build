analysis_sources += files(
  'changes.c',
  'comparison.c',
  'counterparts.c',
  'diff.c',
  'noise.c',
)

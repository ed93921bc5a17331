analysis_sources += files(
  'changes.c',
  'comparison.c',
  'diff.c',
  'noise.c',
)

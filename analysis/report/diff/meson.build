analysis_sources += files(
  'changes.c',
  'diff.c',
)

analysis_sources += files(
  'callsites.c',
  'folded.c',
)

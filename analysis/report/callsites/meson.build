analysis_sources += files(
  'callsites.c',
  'folded.c',
  'site_diff.c',
  'site_rows.c',
)

analysis_sources += files(
  'json.c',
  'lines.c',
  'listing.c',
)

analysis_sources += files(
  'estimates.c',
  'footer.c',
  'marker_times.c',
  'metadata.c',
  'rank_spread.c',
  'rows.c',
  'tally.c',
  'tally_json.c',
  'tally_text.c',
  'titles.c',
)

analysis_sources += files(
  '../../model/frame_owner.c',
  '../../model/site_choice.c',
  'callsites.c',
  'folded.c',
  'site_diff.c',
  'site_rows.c',
)

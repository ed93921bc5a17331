analysis_sources += files(
  'breakdown.c',
  'breakdown_json.c',
  'breakdown_text.c',
  'explain.c',
  'gaps.c',
  'sweep.c',
  'windows.c',
)

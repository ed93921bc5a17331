analysis_sources += files(
  'breakdown.c',
  'breakdown_json.c',
  'breakdown_text.c',
  'conclusion.c',
  'explain.c',
  'gaps.c',
  'idle_causes.c',
  'idle_causes_output.c',
  'host_calls.c',
  'sweep.c',
  'warm_up.c',
  'windows.c',
)

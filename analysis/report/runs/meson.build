analysis_sources += files(
  'run_list.c',
)

analysis_sources += files(
  'arguments/arguments.c',
  'arguments/layout.c',
  'backend_text.c',
  'completeness.c',
  'ending.c',
  'filter.c',
  'launch_check.c',
  'names.c',
  'resolve.c',
  'run.c',
  'stacks.c',
  'total_list.c',
  'totals_from_spans.c',
)
analysis_sources += custom_target('backend-texts',
  output: 'backend-texts.c',
  command: [generate, '--advice', backend_folders],
  depend_files: generator_files + backend_text_files)

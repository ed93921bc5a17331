analysis_sources += files(
  'arguments/arguments.c',
  'arguments/layout.c',
  'completeness.c',
  'filter.c',
  'launch_check.c',
  'names.c',
  'resolve.c',
  'run.c',
  'stacks.c',
  'total_list.c',
  'totals_from_spans.c',
)

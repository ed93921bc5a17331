launcher_sources += files(
  'definitions.c',
  'disassembler.c',
  'formula.c',
  'index.c',
  'instructions.c',
  'kernel_counts.c',
  'list.c',
  'metrics.c',
  'passes.c',
  'plan.c',
)

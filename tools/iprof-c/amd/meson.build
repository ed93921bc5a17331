launcher_sources += files(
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

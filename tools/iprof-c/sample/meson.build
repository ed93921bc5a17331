launcher_sources += files(
  'gauges.c',
  'nvml.c',
)

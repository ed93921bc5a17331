launcher_sources += files(
  'gauges.c',
)

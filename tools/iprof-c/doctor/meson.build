launcher_sources += files(
  'doctor.c',
  'runtimes.c',
)

launcher_sources += files(
  'doctor.c',
  'runtimes.c',
  'self_test.c',
)

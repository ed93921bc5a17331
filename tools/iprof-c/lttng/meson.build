launcher_sources += files(
  'daemon.c',
  'fake_uid.c',
  'trace_session.c',
  'writer.c',
)

launcher_sources += files(
  'daemon.c',
  'fake_uid.c',
  'locate.c',
  'trace_session.c',
  'writer.c',
)

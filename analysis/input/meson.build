analysis_sources += files(
  'decoder.c',
  'reader.c',
  'sink.c',
)

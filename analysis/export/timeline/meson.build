analysis_sources += files(
  'gzip.c',
  'json.c',
  'lanes.c',
  'protobuf.c',
  'slices.c',
  'timeline.c',
  'tracks.c',
)

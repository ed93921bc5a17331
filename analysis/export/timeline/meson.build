analysis_sources += files(
  'gzip.c',
  'json.c',
  'lane_index.c',
  'lanes.c',
  'long_names.c',
  'message_arrows.c',
  'protobuf.c',
  'slices.c',
  'timeline.c',
  'tracks.c',
)

api = {
  'name': 'hip',
  'header': 'hip/hip_runtime_api.h',
  'parts': 4,
  'sources': files('copies.c', 'graphs.c', 'launches.c', 'memory.c', 'programs.c', 'runtime.c', 'streams.c'),
}

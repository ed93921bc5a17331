api = {
  'name': 'hip',
  'header': 'hip/hip_runtime_api.h',
  'sources': files('copies.c', 'launches.c', 'memory.c', 'runtime.c', 'streams.c'),
}

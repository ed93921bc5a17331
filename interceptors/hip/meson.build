api = {
  'name': 'hip',
  'header': 'hip/hip_runtime_api.h',
  'sources': files(),
}

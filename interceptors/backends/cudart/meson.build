api = {
  'name': 'cudart',
  'header': cuda_is_recent ? 'cuda_profiler_api.h' : 'cuda.h of CUDA 12 or later',
  'args': cuda_args,
  'parts': 3,
  'sources': files('hooks.c'),
}

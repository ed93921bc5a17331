api = {
  'name': 'nvtx',
  'header': 'nvtx3/nvToolsExtCudaRt.h',
  'args': cuda_args,
  'sources': files('hooks.c', 'injection.c'),
}

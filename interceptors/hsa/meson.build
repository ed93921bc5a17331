api = {
  'name': 'hsa',
  'header': 'hsa/hsa.h',
  'sources': files('agents.c', 'aqlprofile.c', 'code_objects.c', 'collector.c', 'copies.c', 'counters.c', 'intent.c',
                   'kernels.c', 'memory.c', 'operations.c', 'pacing.c', 'packets.c', 'paging.c', 'queues.c',
                   'reservations.c', 'rocr.c', 'sampling.c', 'signals.c', 'timestamps.c', 'tool.c'),
}

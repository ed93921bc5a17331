api = {
  'name': 'hsa',
  'header': 'hsa/hsa.h',
  'sources': files('agents.c', 'collector.c', 'copies.c', 'intent.c', 'kernels.c', 'memory.c', 'operations.c',
                   'pacing.c', 'packets.c', 'queues.c', 'reservations.c', 'rocr.c', 'signals.c',
                   'timestamps.c', 'tool.c'),
}

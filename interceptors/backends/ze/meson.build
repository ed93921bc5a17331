api = {
  'name': 'ze',
  'header': 'level_zero/layers/zel_tracing_register_cb.h',
  'parts': 6,
  'sources': files('clock.c', 'collector.c', 'commands.c', 'devices.c', 'events.c', 'executions.c', 'kernels.c',
                   'lists.c', 'lookup.c', 'memory.c', 'own_events.c', 'pending.c', 'tables.c'),
}

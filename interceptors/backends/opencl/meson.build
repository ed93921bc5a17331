api = {
  'name': 'cl',
  'header': 'CL/cl.h',
  'sources': files('commands.c', 'devices.c', 'lookup.c', 'memory.c', 'pending.c', 'programs.c', 'queues.c'),
}

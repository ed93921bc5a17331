api = {
  'name': 'cl',
  'header': 'CL/cl.h',
  'sources': files('collector.c', 'command_buffers.c', 'commands.c', 'devices.c', 'lookup.c', 'memory.c', 'pending.c',
                   'programs.c', 'queues.c', 'waits.c'),
}

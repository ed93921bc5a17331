virtual_gpu = shared_library('virtual-gpu',
  files('aql.c', 'blit.c', 'clock.c', 'config.c', 'counter_events.c', 'counters.c', 'directories.c',
        'dispatch.c', 'driver.c', 'events.c', 'kernel.c', 'libc.c', 'libdrm.c', 'log.c', 'memory.c',
        'paging.c', 'pm4.c', 'queue.c', 'sampling.c', 'sdma.c', 'smi.c', 'sysfs.c', 'usage.c'),
  gnu_symbol_visibility: 'hidden',
  # It is preloaded into programs that have no sanitizer runtime.
  override_options: ['b_sanitize=none'],
  dependencies: [threads_dep, dl_dep])

subdir('aqlprofile')

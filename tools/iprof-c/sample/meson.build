launcher_sources += files(
  'code_map.c',
  'cpu_log.c',
  'cpu_sampler.c',
  'gauges.c',
  'nvml.c',
  'perf_rings.c',
  'perf_sampling.c',
  'proc_sampling.c',
  'python_stacks.c',
  'sampled_threads.c',
  'unwind.c',
)

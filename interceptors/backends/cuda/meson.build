# The toolkit: $CUDA_HOME, that of the nvcc on the path, /usr/local/cuda, or the system's headers.
cuda_path = get_option('with_cuda')
if cuda_path == ''
  cuda_path = run_command('sh', '-c', '''nvcc=$(command -v nvcc) && nvcc=$(readlink -f "$nvcc")
                                         echo "${CUDA_HOME:-${CUDA_PATH:-${nvcc%/bin/nvcc}}}"''', check: true).stdout().strip()
endif
cuda_path = cuda_path == '' ? '/usr/local/cuda' : cuda_path
cuda_target = cuda_path / 'targets' / (host_machine.cpu_family() == 'aarch64' ? 'sbsa' : 'x86_64') + '-linux'
cuda_args = ['-idirafter' + meson.current_source_dir() / 'interop']
foreach dir : [cuda_path / 'include', cuda_target / 'include', cuda_path / 'extras/CUPTI/include']
  cuda_args += dir != '/usr/include' and fs.is_dir(dir) ? ['-isystem' + dir] : []
endforeach
cuda_is_recent = cc.compiles('#include <cuda.h>\n_Static_assert(CUDA_VERSION >= 12000, "");', args: cuda_args,
                             name: 'the headers of CUDA 12 or later')

api = {
  'name': 'cuda',
  'header': cuda_is_recent ? 'cupti_activity.h' : 'cuda.h of CUDA 12 or later',
  'args': cuda_args,
  'parts': 4,
  'sources': files('copies.c', 'driver.c', 'graphs.c', 'kernels.c', 'launches.c', 'lookup.c', 'memory.c', 'sampled_work.c', 'streams.c',
                   'cupti/buffers.c', 'cupti/call_log.c', 'cupti/callbacks.c', 'cupti/client.c', 'cupti/graph_leak.c', 'cupti/in_flight.c', 'cupti/library.c',
                   'cupti/page_faults.c', 'cupti/quick_exit.c', 'cupti/record_switch.c', 'cupti/records.c',
                   'cupti/session.c'),
}

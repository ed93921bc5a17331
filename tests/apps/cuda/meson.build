# The tests of CUDA need the toolkit, but no GPU.
if 'cuda' not in api_names or 'cudart' not in api_names or 'nvtx' not in api_names
  subdir_done()
endif
cuda_headers = declare_dependency(compile_args: cuda_args, include_directories: contracts)
cuda_library_dirs = [cuda_path / 'lib64', cuda_target / 'lib']
unsanitized = ['b_sanitize=none']

subdir('stand-in')
executable('cu-app', 'cu-app.c', link_with: stand_in_driver, dependencies: [cuda_headers, dl_dep, threads_dep],
           c_args: '-g')

nvtx_library = shared_library('nvtx-library', 'nvtx-app.c', c_args: '-DLIBRARY', dependencies: [cuda_headers, dl_dep],
                              gnu_symbol_visibility: 'hidden')
executable('nvtx-app', 'nvtx-app.c', link_with: nvtx_library, dependencies: [cuda_headers, dl_dep, threads_dep])
shared_module('nvtx-tool', 'nvtx-tool.c', dependencies: cuda_headers, override_options: unsanitized)

# One program with the static runtime, which is nvcc's default, and with the shared one.
nvcc = find_program(cuda_path / 'bin/nvcc', 'nvcc', required: false)
cudart = cc.find_library('cudart', dirs: cuda_library_dirs, required: false)
static_cudart = cc.find_library('cudart_static', dirs: cuda_library_dirs, required: false)
if nvcc.found() and cudart.found() and static_cudart.found()
  kernels = custom_target('cuda-kernels', input: 'kernels.cu', output: 'kernels.o', depend_files: 'kernels.h',
    command: [nvcc, '-c', '-arch=sm_75', '-allow-unsupported-compiler', '-Xcompiler',
              '-g,-fPIC,-fno-exceptions,-fno-threadsafe-statics', '@INPUT@', '-o', '@OUTPUT@'])
  foreach name, runtime : {'static': static_cudart, 'shared': cudart}
    executable('cuda-app-' + name, 'cuda-app.c', kernels, c_args: ['-g', '-O1'], override_options: unsanitized,
               dependencies: [cuda_headers, runtime, threads_dep, dl_dep, cc.find_library('rt')],
               link_args: '-l:libstdc++.so.6', build_rpath: ':'.join(cuda_library_dirs))
  endforeach
endif

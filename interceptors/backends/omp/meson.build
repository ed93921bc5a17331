# The header comes with LLVM's OpenMP runtime and lies among a clang's own headers, which no other compiler may
# see. So it gets a directory to itself.
omp_headers = []
foreach name : [rocm_path / 'llvm/bin/clang', 'amdclang', 'clang-21', 'clang-20', 'clang-19', 'clang-18', 'clang-17',
                'clang']
  compiler = find_program(name, native: true, required: false)
  if compiler.found()
    resources = run_command(compiler, '-print-resource-dir', check: false).stdout().strip()
    omp_headers += [resources / 'include/omp-tools.h', resources / '../../../include/omp-tools.h']
  endif
endforeach
# Debian installs it without that compiler, too.
omp_headers += run_command('sh', '-c', 'echo /usr/lib/llvm-*/lib/clang/*/include/omp-tools.h',
                           check: true).stdout().split()
if get_option('test_openmp19') != ''
  omp_headers += get_option('test_openmp19') / 'lib/clang/19/include/omp-tools.h'
endif

omp_args = []
foreach header : omp_headers
  if fs.is_file(header)
    configure_file(input: header, output: 'omp-tools.h', copy: true)
    omp_args = ['-isystem', meson.current_build_dir()]
    break
  endif
endforeach

api = {
  'name': 'omp',
  'optional': true,
  'header': 'omp-tools.h',
  'args': omp_args,
  'sources': files('events.c', 'tool.c'),
}

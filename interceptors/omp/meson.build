# The header comes with LLVM's OpenMP runtime and lies among a clang's own headers, which no other compiler may
# see. So it gets a directory to itself.
omp_args = []
foreach name : [rocm_path / 'llvm/bin/clang', 'amdclang', 'clang-21', 'clang-20', 'clang-19', 'clang-18', 'clang-17',
                'clang']
  compiler = find_program(name, native: true, required: false)
  if not compiler.found()
    continue
  endif
  resources = run_command(compiler, '-print-resource-dir', check: false).stdout().strip()
  foreach header : [resources / 'include/omp-tools.h', resources / '../../../include/omp-tools.h']
    if omp_args.length() == 0 and fs.is_file(header)
      configure_file(input: header, output: 'omp-tools.h', copy: true)
      omp_args = ['-isystem', meson.current_build_dir()]
    endif
  endforeach
  if omp_args.length() > 0
    break
  endif
endforeach

api = {
  'name': 'omp',
  'header': 'omp-tools.h',
  'args': omp_args,
  'sources': files('events.c', 'tool.c'),
}

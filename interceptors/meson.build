# Every library is built in this one directory, as it is installed in one.

lttng_ust_dep = dependency('lttng-ust', version: '>= 2.13')
python = find_program('python3')
clang = find_program('clang', 'clang-21', 'clang-20', 'clang-19', 'clang-18', 'clang-17', 'clang-16', 'clang-15',
                     'clang-14', 'amdclang', '/opt/rocm/llvm/bin/clang', native: true, required: false)

rocm_path = get_option('rocm_path')
if rocm_path == ''
  rocm_path = run_command('sh', '-c', 'echo "${ROCM_PATH:-/opt/rocm}"', check: true).stdout().strip()
endif
# Older HSA headers know the byte order only of x86.
vendor_args = host_machine.cpu_family() == 'aarch64' ? ['-DLITTLEENDIAN_CPU'] : []
if rocm_path != '/usr' and fs.is_dir(rocm_path / 'include')
  vendor_args += ['-isystem', rocm_path / 'include']
endif

# Each folder adds its API: a name, the vendor header that it needs, its hand-written sources, and perhaps
# 'args' for the compiler and how many 'parts' its wrappers are compiled in. An 'optional' one is no reason to need
# clang.
candidates = []
backend_folders = []
backend_text_files = []
foreach folder : [
  'hip',
  'hsa',
  'kokkos',
  'omp',
  'opencl',
  'roctx',
  'cuda',
  'cudart',
  'mpi',
  'nccl',
  'nvtx',
  'ze',
]
  subdir('backends' / folder)
  candidates += api + {'folder': 'backends' / folder}
  backend_folders += meson.current_source_dir() / 'backends' / folder
  foreach name : ['annotations', 'advice']
    backend_text_files += fs.exists('backends' / folder / name) ? files('backends' / folder / name) : []
  endforeach
endforeach

apis = []
foreach api : candidates
  if get_option('backends').length() > 0 and api['name'] not in get_option('backends')
    continue
  elif not cc.has_header(api['header'], args: vendor_args + api.get('args', []))
    message('Leaving out @0@: <@1@> was not found'.format(api['name'], api['header']))
  elif not clang.found() and api.get('optional', false)
    message('Leaving out @0@: clang was not found'.format(api['name']))
  elif not clang.found()
    error('The @0@ wrappers are generated with clang, which was not found'.format(api['name']))
  else
    apis += api
  endif
endforeach

generator_files = []
foreach name : ['advice', 'annotations', 'arguments', 'c_text', 'catalog', 'descriptor', 'generate', 'headers', 'model',
                'provider', 'shapes', 'values', 'wrappers']
  generator_files += files('generator' / name + '.py')
endforeach
generate = [python, '-B', files('generator/generate.py'), '--output', '@OUTDIR@']
clang_args = ['-D_GNU_SOURCE', '-I' + meson.current_source_dir(), '-I' + meson.project_source_root() / 'include']

api_names = []
api_folders = []
api_annotations = []
foreach api : apis
  api_names += api['name']
  api_folders += meson.current_source_dir() / api['folder']
  api_annotations += files(api['folder'] / 'annotations')
  vendor_args += api.get('args', [])
endforeach
left_out_names = []
foreach api : candidates
  left_out_names += api['name'] in api_names ? [] : api['name']
endforeach
parse_with = apis.length() > 0 ? ['--clang', clang, clang_args, vendor_args] : []
summary('APIs', api_names, list_sep: ', ')

catalog = custom_target('catalog',
  output: ['catalog.c', 'loaded-apis.c', 'descriptors.c'],
  command: [generate, api_folders, parse_with],
  depend_files: generator_files + api_annotations)
catalog_source = [catalog[0], catalog[2]]

# Code inside the program links nothing but the C library.
guest = {
  'gnu_symbol_visibility': 'hidden',
  'dependencies': [threads_dep, dl_dep],
  'install': true,
  'install_dir': private_libdir,
}
guest_args = ['-fno-plt', '-fno-semantic-interposition']
guest_includes = [contracts, include_directories('.')]

# The stand-ins for dlsym and dlopen have to end in a jump, and a sanitizer's runtime calls them before it works.
linker_lib = static_library('linker',
  'core/interpose/atfork.c',
  'core/interpose/bypass_warnings.c',
  'core/interpose/dlfcn.c',
  'core/interpose/lookup.c',
  'core/link/api.c',
  'core/link/linker.c',
  'core/link/linker_locks.c',
  'core/link/modules.c',
  include_directories: guest_includes,
  c_args: guest_args + ['-O2', '-foptimize-sibling-calls', '-fno-sanitize=all', '-fno-stack-protector'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false', 'b_coverage=false'])

recorder_sources = files(
  'core/device/collector_thread.c',
  'core/device/correlation.c',
  'core/device/device.c',
  'core/device/memory.c',
  'core/device/messages.c',
  'core/device/origin.c',
  'core/device/sampling.c',
  'core/device/streams.c',
  'core/guest/descriptors.c',
  'core/guest/forks.c',
  'core/guest/guest.c',
  'core/guest/map.c',
  'core/guest/own_threads.c',
  'core/guest/pool.c',
  'core/guest/safe_read.c',
  'core/link/binding.c',
  'core/link/caller.c',
  'core/link/weak.c',
  'core/markers/labels.c',
  'core/markers/process_ranges.c',
  'core/markers/range.c',
  'core/markers/thread_ranges.c',
  'core/record/arena.c',
  'core/record/arguments.c',
  'core/record/block.c',
  'core/record/call.c',
  'core/record/definitions.c',
  'core/record/emit.c',
  'core/record/fork.c',
  'core/record/gaps.c',
  'core/record/handler_calls.c',
  'core/record/intern.c',
  'core/record/intervals.c',
  'core/record/lttng.c',
  'core/record/process.c',
  'core/record/second_copy.c',
  'core/record/selection.c',
  'core/record/thread.c',
  'core/record/totals.c',
  'core/stacks/python.c',
  'core/stacks/python_lines.c',
  'core/stacks/repeats.c',
  'core/stacks/stack_modules.c',
  'core/stacks/stacks.c',
  'core/stacks/unwind_library.c',
  'core/stacks/unwinder.c',
)

stand_in_sources = files(
  'core/interpose/close.c',
  'core/interpose/exec.c',
  'core/interpose/shm_open.c',
  'core/interpose/thread_keys.c',
  'core/interpose/threads.c',
)

core_lib = shared_library('iprof-core', catalog[0], catalog[1], recorder_sources, stand_in_sources,
  include_directories: guest_includes,
  c_args: guest_args,
  link_whole: linker_lib,
  link_args: ['-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  kwargs: guest)

provider_lib = shared_module('iprof-provider', 'lttng/events/provider.c', 'lttng/events/cpu_slots.c',
  include_directories: [contracts, include_directories('lttng/events')],
  kwargs: guest + {'dependencies': [lttng_ust_dep, dl_dep]})

# With an API's generated tables, this makes the provider of its --args events.
arguments_deps = [lttng_ust_dep, declare_dependency(link_args: '-llttng-ust-tracepoint')]
arguments_lib = static_library('arguments',
  'lttng/arguments/fields.c', 'lttng/arguments/probe.c', 'lttng/arguments/record.c', 'lttng/arguments/spell.c',
  include_directories: guest_includes,
  c_args: guest_args,
  dependencies: lttng_ust_dep,
  gnu_symbol_visibility: 'hidden')

# GCC clears a hook's facts with `rep stos`, which takes 40 ns to start on some processors.
wrapper_args = guest_args + cc.get_supported_arguments('-mmemset-strategy=libcall:-1:noalign')

number = 0
foreach api : apis
  number += 1
  stem = 'generated-' + api['name']
  arguments_file = fs.exists(api['folder'] / 'arguments') ? files(api['folder'] / 'arguments') : []
  parts = []
  foreach part : range(api.get('parts', 1))
    parts += '@0@-@1@.c'.format(stem, part)
  endforeach
  generated = custom_target(stem,
    output: [stem + '.c', stem + '.h', stem + '.map', stem + '-arguments.c'] + parts,
    depfile: stem + '.d',
    command: [generate, '--number', number.to_string(), '--parts', parts.length().to_string(),
              api_folders[number - 1], parse_with],
    depend_files: generator_files + files(api['folder'] / 'annotations') + arguments_file)
  wrappers = [generated[0], generated[1]]
  foreach part : range(parts.length())
    wrappers += generated[4 + part]
  endforeach

  # Bound locally: the table must hold our wrappers even where the program defines the same names.
  shared_library('iprof-' + api['name'], wrappers, api['sources'],
    include_directories: [guest_includes, include_directories(api['folder'])],
    c_args: wrapper_args + vendor_args + ['-Wno-deprecated-declarations'],
    link_with: core_lib,
    link_args: ['-Wl,--version-script=' + generated[2].full_path(), '-Wl,-Bsymbolic-functions'],
    link_depends: generated[2],
    install_rpath: '$ORIGIN',
    kwargs: guest)

  shared_module('iprof-provider-' + api['name'], generated[1], generated[3],
    include_directories: [guest_includes, include_directories(api['folder'])],
    c_args: vendor_args + ['-Wno-deprecated-declarations'],
    link_whole: arguments_lib,
    link_with: core_lib,
    install_rpath: '$ORIGIN',
    kwargs: guest + {'dependencies': arguments_deps})
endforeach

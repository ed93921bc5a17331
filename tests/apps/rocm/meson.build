# Each program is built once for each stack that is present, as NAME-system, NAME-rocm6 and NAME-rocm7.
# `system` is the ROCm that hipcc belongs to. `rocm6` is a bare 6.3.3 runtime and `rocm7` the newest that Debian has;
# both are used with the system's headers. A stack has a `prefix`, a `compile` command for HIP, and `link` arguments.
hipcc = find_program(get_option('rocm_path') / 'bin/hipcc', 'hipcc', '/opt/rocm/bin/hipcc', required: false)
if not hipcc.found()
  message('hipcc was not found: the ROCm test programs are left out')
  subdir_done()
endif
system_rocm = fs.parent(fs.parent(hipcc.full_path()))

# A clang makes code objects only with its own lld, which is a package of its own.
linking_clangs = {}
foreach name : ['clang-19', system_rocm / 'llvm/bin/clang', 'clang-22', 'clang-21', 'clang-20', 'clang-18', 'clang-17',
                'clang-15']
  compiler = find_program(name, required: false)
  if compiler.found() and fs.is_absolute(run_command(compiler, '-print-prog-name=ld.lld', check: false).stdout())
    device_clang = get_variable('device_clang', compiler)
    linking_clangs += {name: compiler}
  endif
endforeach
if not is_variable('device_clang')
  message('No clang for AMD GPUs was found: the ROCm test programs are left out')
  subdir_done()
endif

# gfx90a for the virtual GPU, and whatever real GPU this machine has.
system_archs = ['gfx90a']
enumerator = find_program(system_rocm / 'bin/rocm_agent_enumerator', required: false)
if fs.exists('/dev/kfd') and enumerator.found()
  foreach arch : run_command(enumerator, check: false).stdout().split()
    if arch != 'gfx000' and arch not in system_archs
      system_archs += arch
    endif
  endforeach
endif
system_compile = [hipcc]
foreach arch : system_archs
  system_compile += '--offload-arch=' + arch
endforeach
# The runtime's own dependencies are found through its run path, not by the linker.
lenient_link = '-Wl,--allow-shlib-undefined'
stacks = {'system': {'prefix': system_rocm, 'compile': system_compile, 'link': ['-L' + system_rocm / 'lib', lenient_link]}}
code_object_archs = system_archs

device_libs = '/usr/lib' / host_machine.cpu_family() + '-linux-gnu/amdgcn/bitcode'
if 'clang-19' in linking_clangs and fs.is_dir(device_libs)
  clang19 = linking_clangs['clang-19']
  # Debian's device library stops at gfx940, so its parts are named one by one.
  mi300_compile = [clang19, '-x', 'hip', '--offload-arch=gfx942', '--offload-arch=gfx90a',
                   '-mcode-object-version=4', '--rocm-path=' + system_rocm,
                   '--rocm-device-lib-path=' + device_libs]
  foreach part : ['ockl', 'oclc_isa_version_940', 'oclc_abi_version_400', 'oclc_wavefrontsize64_on']
    mi300_compile += '--hip-device-lib=@0@.bc'.format(part)
  endforeach
  foreach stack : ['rocm6', 'rocm7']
    prefix = get_option('test_' + stack)
    if prefix != '' and fs.exists(prefix / 'lib/libamdhip64.so')
      link = ['-L' + prefix / 'lib', lenient_link]
      if stack == 'rocm7'
        # It brings a newer C library. The old kind of run path holds for the libraries' dependencies too.
        link += ['-Wl,--dynamic-linker=' + prefix / 'loader', '-Wl,--disable-new-dtags']
      endif
      stacks += {stack: {'prefix': prefix, 'compile': mi300_compile, 'link': link}}
    endif
  endforeach
  if 'gfx942' not in code_object_archs
    code_object_archs += 'gfx942'
  endif
endif

code_objects = {}
foreach arch : code_object_archs
  foreach name, defines : {'first': [], 'second': ['-DSECOND']}
    made = custom_target(
                  input: 'kernels.cl', output: '@0@-@1@.hsaco'.format(name, arch),
                  command: [device_clang, '-x', 'cl', '-cl-std=CL2.0', '-cl-no-stdinc', '-g', '-nogpulib',
                            '-target', 'amdgcn-amd-amdhsa', '-mcpu=' + arch, '-mcode-object-version=4',
                            defines, '@INPUT@', '-o', '@OUTPUT@'],
                  depend_files: 'busy.h', build_by_default: true)
    code_objects += {'@0@-@1@'.format(name, arch): made}
  endforeach
endforeach

# No compiler at hand knows gfx950. The virtual GPU runs no code, so gfx942's will do, with another number in e_flags.
if 'rocm7' in stacks and 'gfx950' not in code_object_archs
  relabel = 'import sys; b = bytearray(open(sys.argv[1], "rb").read()); b[48] = 0x4f; open(sys.argv[2], "wb").write(b)'
  custom_target(input: code_objects['first-gfx942'], output: 'first-gfx950.hsaco', build_by_default: true,
                command: [python, '-c', relabel, '@INPUT@', '@OUTPUT@'])
endif

rocm_headers = declare_dependency(
  compile_args: ['-D__HIP_PLATFORM_AMD__', '-idirafter', system_rocm / 'include'], dependencies: threads_dep)
plain = ['b_sanitize=none']
common = static_library('rocm-app', 'app.c', override_options: plain)
hip_modes = static_library('hip-modes', 'hip_app.c', 'hip_launches.c', 'hip_load.c', 'hip_memory.c', 'hip_shapes.c',
                           dependencies: rocm_headers, override_options: plain)
hsa_modes = static_library('hsa-modes', 'hsa_app.c', 'hsa_support.c', include_directories: contracts,
                           dependencies: rocm_headers, override_options: plain)

shared_module('hsa-tool', 'hsa_tool.c', dependencies: rocm_headers, override_options: plain)

foreach stack, how : stacks
  link = how['link']
  options = {'build_rpath': how['prefix'] / 'lib', 'override_options': plain, 'link_language': 'c'}
  hip_compile = [how['compile'], '-O2', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@']
  kernels = custom_target(input: 'hip_kernels.hip', output: 'hip-kernels-@0@.o'.format(stack),
                          command: [hip_compile, '-gline-tables-only', '-fno-exceptions'],
                          depend_files: ['busy.h', 'hip_kernels.h'])
  saxpy = custom_target(input: meson.project_source_root() / 'examples/saxpy.hip',
                        output: 'saxpy-@0@.o'.format(stack), command: [hip_compile, '-gline-tables-only'])
  executable('hip-app-' + stack, kernels, link_whole: [hip_modes, common], dependencies: threads_dep,
             link_args: [link, '-lamdhip64'], kwargs: options)
  executable('hsa-app-' + stack, link_whole: [hsa_modes, common], dependencies: threads_dep,
             link_args: [link, '-lhsa-runtime64'], kwargs: options)
  executable('saxpy-' + stack, saxpy, link_args: [link, '-lamdhip64', '-lstdc++'], kwargs: options)
  if stack == 'rocm7'
    executable('hip7-app-rocm7', 'hip7_app.c', kernels, link_whole: common, dependencies: threads_dep,
               c_args: ['-D__HIP_PLATFORM_AMD__', '-isystem', how['prefix'] / 'include'],
               link_args: [link, '-lamdhip64'], kwargs: options)
    sdk = shared_library('sdk-stand-in', 'sdk_stand_in.c', dependencies: rocm_headers, override_options: plain)
    newer_rocr = shared_library('newer-rocr', 'newer_rocr.c', link_with: sdk, dependencies: rocm_headers,
                                override_options: plain)
    executable('newer-app-rocm7', 'newer_app.c', 'hsa_support.c', link_whole: common, link_with: newer_rocr,
               dependencies: rocm_headers, link_args: [link, '-lhsa-runtime64'], kwargs: options)
  endif
endforeach

# hsa-app inside a library that is named like AMD's OpenCL driver, so that its HSA calls are that runtime's.
as_opencl = shared_library('amdocl64', link_whole: [hsa_modes, common], dependencies: threads_dep,
                           link_args: ['-L' + system_rocm / 'lib', '-lhsa-runtime64'],
                           build_rpath: system_rocm / 'lib', override_options: plain)
executable('hsa-in-opencl-system', link_with: as_opencl, link_whole: common, dependencies: threads_dep,
           override_options: plain)

rocrand = cc.find_library('rocrand', dirs: system_rocm / 'lib', required: false)
if rocrand.found()
  executable('rocrand-app-system', 'rocrand_app.c', link_with: common, dependencies: [rocm_headers, rocrand],
             link_args: ['-L' + system_rocm / 'lib', '-lamdhip64'], build_rpath: system_rocm / 'lib',
             override_options: plain)
endif

# LLVM's OpenMP runtime opens ROCr by name, so this one needs the stack on LD_LIBRARY_PATH.
llvm19 = get_option('test_openmp19') / 'lib'
has_openmp = 'rocm6' in stacks and get_option('test_openmp19') != ''
if has_openmp
  openmp_clang = [clang19, '-O2', '-isystem', llvm19 / 'clang/19/include']
  openmp = [openmp_clang, '-fopenmp', '-L' + llvm19, '-Wl,-rpath,' + llvm19, '-o', '@OUTPUT@']
  offload = ['--offload-arch=gfx942', '-nogpulib', llvm19 / 'libomptarget.devicertl.a']
  custom_target(input: meson.project_source_root() / 'examples/zero-copy.c', output: 'zero-copy-rocm6',
                command: [openmp, '@INPUT@', offload], build_by_default: true)
endif

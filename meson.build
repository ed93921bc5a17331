project('iprof-c', 'c',
        version: '0.2.0',
        license: 'MIT',
        meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2', 'b_lundef=false'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments('-D_GNU_SOURCE', '-DIPROF_VERSION="@0@"'.format(meson.project_version()),
                      '-Wshadow', '-Wstrict-prototypes', '-Wformat=2', '-Wno-missing-field-initializers',
                      language: 'c')

contracts = include_directories('include')
private_libdir = get_option('libdir') / 'iprof-c'
threads_dep = dependency('threads')
dl_dep = cc.find_library('dl')

# Libraries in a private prefix, as Spack or a module gives them, are found at run time without variables. An RPATH,
# unlike a RUNPATH, also serves the libraries that those need. Without the "/.", Meson would remove it when installing.
foreach name : ['lttng-ust', 'lttng-ctl', 'babeltrace2']
  dir = dependency(name).get_variable(pkgconfig: 'libdir', default_value: '/usr/lib')
  if not dir.startswith('/usr/lib') and not dir.startswith('/lib')
    add_project_link_arguments('-Wl,-rpath,' + dir + '/.', '-Wl,--disable-new-dtags', language: 'c')
  endif
endforeach

subdir('interceptors')
subdir('analysis')
subdir('tools/iprof-c')

if get_option('tests')
  subdir('tests/virtual-gpu')
  subdir('tests/apps/opencl')
  subdir('tests/apps/guest')
  subdir('tests/apps/rocm')
  subdir('tests/apps/process')
  subdir('tests/apps/markers')
  subdir('tests/apps/cuda')
  subdir('tests/apps/advice')
  subdir('tests/apps/arguments')
  subdir('tests/apps/exports')
  subdir('tests/apps/kokkos')
  subdir('tests/apps/mpi')
  subdir('tests/apps/ze')
  subdir('tests/apps/conformance')
  subdir('tests/apps/races')
  subdir('tests/unit')
  subdir('tests/bench')
endif

launcher_sources = files('main.c')
foreach folder : ['amd', 'cli', 'doctor', 'job', 'lttng', 'os', 'record', 'replay', 'rocprof', 'sample', 'summary']
  subdir(folder)
endforeach
launcher_includes = [contracts, include_directories('.')]

lttng_ctl_dep = dependency('lttng-ctl', version: '>= 2.13')
launcher_dependencies = [
  dependency('babeltrace2', version: '>= 2.0'),
  dependency('glib-2.0', version: '>= 2.66'),
  dependency('libdw', version: '>= 0.175'),
  dependency('libelf'),
  lttng_ctl_dep,
  dependency('lttng-ust').partial_dependency(compile_args: true, includes: true),
  dependency('yaml-0.1'),
  dependency('zlib'),
  cc.find_library('m'),
  dl_dep,
]

# The way from the installed program to its libraries, which holds wherever the prefix is moved.
installed_bindir = get_option('prefix') / get_option('bindir')
libdir_steps = []
bindir_names = installed_bindir.split('/')
common_names = 0
foreach name : (get_option('prefix') / private_libdir).split('/')
  if libdir_steps.length() == 0 and bindir_names.get(common_names, '/') == name
    common_names += 1
  else
    libdir_steps += name
  endif
endforeach
foreach _ : range(bindir_names.length() - common_names)
  libdir_steps = ['..'] + libdir_steps
endforeach

sessiond = find_program('lttng-sessiond', required: false)

iprof_c = executable('iprof-c', launcher_sources, catalog_source,
  c_args: ['-DINSTALLED_BINDIR="@0@"'.format(installed_bindir),
           '-DLIBDIR_FROM_BINDIR="@0@"'.format('/'.join(libdir_steps)),
           '-DBACKENDS_LEFT_OUT="@0@"'.format(', '.join(left_out_names)),
           '-DLTTNG_TOOLS_MINOR=' + lttng_ctl_dep.version().split('.')[1],
           '-DBUILT_WITH_SESSIOND="@0@"'.format(sessiond.found() ? sessiond.full_path() : '')],
  include_directories: [launcher_includes, include_directories('../../analysis')],
  dependencies: launcher_dependencies,
  install: true)

configure_file(input: 'amd/counters.conf', output: 'counters.conf', copy: true, install_dir: private_libdir)

executable('iprof-writer', 'lttng/writer_main.c', 'summary/event_list.c',
  include_directories: launcher_includes,
  dependencies: [dependency('glib-2.0'), dl_dep],
  install: true, install_dir: private_libdir)

executable('iprof-self-test', 'doctor/self_test_main.c',
  include_directories: launcher_includes,
  install: true, install_dir: private_libdir)

# It is loaded into LTTng's own programs, which have no sanitizer runtime.
shared_module('iprof-daemon-shim', 'lttng/daemon_shim.c', 'lttng/fake_uid.c',
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-fno-sanitize=all'],
  link_args: '-fno-sanitize=all',
  override_options: 'b_sanitize=none',
  dependencies: dl_dep,
  install: true, install_dir: private_libdir)

add_languages('c', native: true)
manual = executable('manual', 'cli/manual.c', 'cli/option_table.c',
  c_args: ['-DIPROF_VERSION="@0@"'.format(meson.project_version()), '-Wno-missing-field-initializers'],
  native: true)
foreach form : [['man', 'iprof-c.1', get_option('mandir') / 'man1'],
                ['zsh', '_iprof-c', get_option('datadir') / 'zsh/site-functions'],
                ['bash', 'iprof-c.bash', get_option('datadir') / 'bash-completion/completions']]
  custom_target(form[1], output: form[1], command: [manual, form[0]], capture: true,
                install: true, install_dir: form[2])
endforeach

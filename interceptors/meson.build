# Every library is built in this one directory, as it is installed in one.
lttng_ust_dep = dependency('lttng-ust', version: '>= 2.13')

provider_lib = shared_module('iprof-provider', 'provider/provider.c',
  include_directories: [contracts, include_directories('provider')],
  dependencies: [lttng_ust_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  install: true, install_dir: private_libdir)

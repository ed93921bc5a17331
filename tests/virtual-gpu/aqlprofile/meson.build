# In a directory of its own, so that a test chooses with LD_LIBRARY_PATH whether ROCr finds it.
rocm_prefix = get_option('rocm_path') == '' ? '/opt/rocm' : get_option('rocm_path')
rocm_include = ['-idirafter', rocm_prefix / 'include']
hsa_runtime = cc.find_library('hsa-runtime64', dirs: rocm_prefix / 'lib', required: false)
if hsa_runtime.found() and cc.has_header('hsa/hsa_ven_amd_aqlprofile.h', args: rocm_include)
  shared_library('hsa-amd-aqlprofile64', 'aqlprofile.c', c_args: rocm_include,
                 override_options: ['b_sanitize=none'], dependencies: [hsa_runtime, dl_dep])
endif

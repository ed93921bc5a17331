# Like NVIDIA's own, they call their own functions directly.
stand_in = {'dependencies': [cuda_headers, threads_dep], 'link_args': '-Wl,-Bsymbolic-functions',
            'override_options': unsanitized}
stand_in_driver = shared_library('cuda', 'driver.c', soversion: '1', c_args: '-Wno-deprecated-declarations',
                                 kwargs: stand_in)
shared_library('cupti', 'cupti.c', soversion: '13', link_with: stand_in_driver, kwargs: stand_in)
shared_library('nvidia-ml', 'nvml.c', soversion: '1', kwargs: stand_in)

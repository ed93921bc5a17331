foreach name : ['sorter-test', 'totals-test', 'text-test', 'block-codec-test', 'total-list-test']
  executable(name, name + '.c', dependencies: analysis_dep)
endforeach

executable('packed-test', 'packed-test.c',
  files('../../tools/iprof-c/summary/packed.c', '../../tools/iprof-c/summary/event_list.c'),
  include_directories: include_directories('../../tools/iprof-c'),
  dependencies: analysis_dep)

executable('random-run', 'random-run.c', 'fuzz-analysis.c', dependencies: analysis_dep)

# ninja tests/unit/fuzz-analysis, in a build with CC=clang
fuzzer_flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all', '-g']
if cc.get_id() == 'clang'
  executable('fuzz-analysis', 'fuzz-analysis.c', analysis_sources,
    include_directories: analysis_includes,
    dependencies: analysis_deps,
    c_args: fuzzer_flags,
    link_args: fuzzer_flags,
    build_by_default: false)
endif

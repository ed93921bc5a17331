statements = configuration_data()
foreach name : ['schema', 'views', 'results']
  text = fs.read(name + '.sql').replace('"', '\\"').replace('\n', '\\n')
  statements.set(name.to_upper() + '_SQL', '"' + text + '"')
endforeach
configure_file(output: 'sql.h', configuration: statements)

export_sources = files(
  'csv.c',
  'database.c',
  'export.c',
  'hardware_files.c',
  'hardware_tables.c',
  'info_files.c',
  'links.c',
  'results.c',
  'results_filter.c',
  'run_tables.c',
  'sheet.c',
  'span_tables.c',
  'sqlite.c',
  'stack_tables.c',
  'stats_files.c',
  'sysinfo.c',
  'trace_files.c',
  'vocabulary.c',
)
export_dependencies = [dependency('sqlite3', version: '>= 3.26'), dependency('zlib'), cc.find_library('m')]

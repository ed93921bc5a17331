statements = configuration_data()
foreach name, folder : {'schema': 'sqlite', 'views': 'sqlite', 'rocpd': 'sqlite', 'results': 'rocprof',
                        'rocprofv3': 'rocprof'}
  text = fs.read(folder / name + '.sql').replace('"', '\\"').replace('\n', '\\n')
  statements.set(name.to_upper() + '_SQL', '"' + text + '"')
endforeach
configure_file(output: 'sql.h', configuration: statements)

export_dependencies = [dependency('sqlite3', version: '>= 3.26'), dependency('zlib'), cc.find_library('m')]

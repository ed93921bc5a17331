# The page's style and script become string constants.
assets = configuration_data()
foreach name, parts : {'PAGE_STYLE': ['page.css'], 'PAGE_SCRIPT': ['elements.js', 'tables.js', 'charts.js',
                                                                   'samples.js', 'page.js']}
  text = ''
  foreach part : parts
    text += fs.read(part)
  endforeach
  assets.set(name, '"' + text.replace('\\', '\\\\').replace('"', '\\"').replace('?', '\\?').replace('\n', '\\n') + '"')
endforeach
configure_file(output: 'assets.h', configuration: assets)

analysis_sources += files(
  'activity.c',
  'flame.c',
  'html.c',
  'ranks.c',
)

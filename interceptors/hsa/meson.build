api = {
  'name': 'hsa',
  'header': 'hsa/hsa.h',
  'sources': files(),
}

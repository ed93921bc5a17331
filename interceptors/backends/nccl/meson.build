api = {
  'name': 'nccl',
  'optional': true,
  'header': 'stdint.h', # the prototypes are our own
  'sources': files('hooks.c'),
}

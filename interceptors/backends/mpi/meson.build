api = {
  'name': 'mpi',
  'optional': true,
  'header': 'stdint.h', # the prototypes are our own
  'parts': 4,
  'sources': files('abi.c', 'collectives.c', 'communicators.c', 'job.c', 'requests.c', 'transfers.c'),
}

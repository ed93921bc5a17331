api = {
  'name': 'kokkos',
  'optional': true,
  'header': 'stdint.h', # the tool interface is declared in callbacks.h
  'sources': files('events.c', 'old_kokkos.c', 'user_tool.c'),
}

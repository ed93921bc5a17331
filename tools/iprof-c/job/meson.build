launcher_sources += files(
  'job.c',
  'launchers.c',
  'reporter_election.c',
)

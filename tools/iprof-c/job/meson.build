launcher_sources += files(
  'job.c',
  'reporter_election.c',
)

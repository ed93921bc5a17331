launcher_sources += files(
  'backends.c',
  'child.c',
  'control.c',
  'live.c',
  'part.c',
  'program.c',
  'record.c',
  'run_dir.c',
  'session_owner.c',
  'signal_witness.c',
  'signals.c',
  'timer.c',
)

"""iprof-c itself on this machine, whatever its GPUs."""


def test_doctor_finds_nothing_wrong(iprof):
    process = iprof("--doctor")
    assert process.returncode == 0, process.stdout + process.stderr

"""tools/setup for a user who may not install packages. Stand-ins take the place of the package tools."""
import os

import pytest

from support.product import SOURCE, run


@pytest.mark.parametrize("absent, status, words", [("libze-dev", 0, "going on without libze-dev"),
                                                   ("libyaml-dev", 1, "These are needed: libyaml-dev")])
def test_user_without_root_is_stopped_only_by_a_package_that_is_needed(tmp_path, absent, status, words):
    for name, script in {"id": "echo 1000", "sudo": "exit 1", "apt-get": "exit 1",
                         "dpkg-query": f'[ "$4" != {absent} ] && printf installed'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    process = run([SOURCE / "tools/setup"], env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert process.returncode == status and words in process.stderr, process.stderr

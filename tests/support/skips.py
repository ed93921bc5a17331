"""The only two reasons for which .ci/run lets a test be skipped."""
import os

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_perfetto = pytest.mark.skipif(not os.environ.get("IPROF_PERFETTO_QUERY"),
                                    reason="needs Perfetto's trace processor (IPROF_PERFETTO_QUERY)")

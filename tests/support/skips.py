"""The only two reasons for which .ci/run lets a test be skipped, and what AddressSanitizer rules out."""
import os

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_perfetto = pytest.mark.skipif(not os.environ.get("IPROF_PERFETTO_QUERY"),
                                    reason="needs Perfetto's trace processor (IPROF_PERFETTO_QUERY)")

# Such a build has to preload the sanitizer's runtime into every traced program.
WITH_ASAN = "address" in os.environ.get("IPROF_SANITIZERS", "")


def skip_with_asan(reason):
    if WITH_ASAN:
        pytest.skip(f"AddressSanitizer {reason}")

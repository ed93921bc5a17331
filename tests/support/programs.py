"""Test programs that are built only where their compiler and runtime are."""
import pytest

from support.product import app


def built_in(folder, name):
    path = app(f"{folder}/{name}")
    if not path.exists():
        pytest.skip(f"{name} was not built: see tests/apps/{folder}/meson.build for what it needs")
    return path

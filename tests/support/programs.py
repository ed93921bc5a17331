"""Test programs that are built only where their compiler and runtime are."""
import json

import pytest

from support.product import BUILD, app


def build_option(name):
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return next(option["value"] for option in options if option["name"] == name)


def built_in(folder, name):
    path = app(f"{folder}/{name}")
    if not path.exists():
        pytest.skip(f"{name} was not built: see tests/apps/{folder}/meson.build for what it needs")
    return path

"""Writes what the launcher knows of the back ends of a build: see include/iprof/backend.h."""
from annotations import Annotations
from c_text import BANNER, indent, string, strings, structs


def injection(variable: str, value: str, option: str | None = None) -> str:
    if value != "self":
        how, text = "DEFAULT", value
    elif option is None or option == "if-set":
        how, text = "REPLACE_IF_SET" if option else "REPLACE", ""
    else:
        how, text = "PREPEND", option
    return f"{string(variable)}, IPROF_INJECT_{how}, {string(text)}"


def descriptor(annotations: Annotations) -> list[str]:
    frames = annotations.words("library-frames") + annotations.words("libraries")
    members = {
        "functions": strings(annotations.expected_exports()),
        "with": strings(annotations.words("with")),
        "inject": structs("iprof_injection", [injection(*line) for line in annotations.directives.get("inject", [])]),
        "search": strings(annotations.words("search")),
        "device_files": structs("iprof_device_file", [", ".join(map(string, line))
                                                      for line in annotations.directives.get("device-files", [])]),
        "environment": strings(annotations.words("environment")),
        "library_frames": strings([word for word in frames if "/" not in word]),
        "header_frames": strings([word for word in frames if "/" in word]),
    }
    return [f"{{ /* {annotations.name} */", *indent([f".{name} = {value}," for name, value in members.items()]), "},"]


def source(apis: list[Annotations]) -> str:
    rows = [line for annotations in apis for line in descriptor(annotations)]
    return "\n".join([BANNER, '#include "iprof/backend.h"', "",
                      "const struct iprof_backend iprof_backends[IPROF_MAX_APIS] = {", *indent(["{0},", *rows]),
                      "};"]) + "\n"

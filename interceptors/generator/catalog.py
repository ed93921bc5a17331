"""Writes the tables that list all APIs of a build, numbered from 1."""
from annotations import Annotations
from c_text import BANNER, strings
from headers import Clang


def headers_version(annotations: Annotations, clang: Clang) -> str:
    macros = annotations.words("version")
    values = clang.macro_values(macros) if macros else {}
    return ".".join(str(values[macro]) for macro in macros if macro in values)


def catalog(apis: list[tuple[Annotations, Clang]]) -> str:
    """iprof_apis, for the core and the launcher."""
    lines = [BANNER, "#include <stddef.h>", "", '#include "iprof/api.h"', "",
             "const struct iprof_api_info iprof_apis[IPROF_MAX_APIS] = {", "    {0},"]
    for annotations, clang in apis:
        lines.append(f'    {{"{annotations.name}", "{annotations.heading}", "{headers_version(annotations, clang)}", '
                     f'{strings(annotations.words("exports"))}, {strings(annotations.words("runtime"))}, '
                     f'{strings(annotations.words("libraries"))}}},')
    return "\n".join([*lines, "};"]) + "\n"


def loaded_apis(names: list[str]) -> str:
    """The core's weak references to the wrapper libraries."""
    lines = [BANNER, '#include "core/link/api.h"', ""]
    lines += [f"extern struct api api_{name} SHARED(api_{name}) __attribute__((weak));" for name in names]
    entries = "".join(f", &api_{name}" for name in names)
    return "\n".join([*lines, "", f"struct api *const loaded_apis[IPROF_MAX_APIS] = {{NULL{entries}}};"]) + "\n"

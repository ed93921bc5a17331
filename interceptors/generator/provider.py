"""Writes the tables of an API's provider library: see lttng/arguments/tables.h."""
from collections import Counter

from arguments import Arguments
from c_text import BANNER, indent
from model import Api, Function
from shapes import Argument, Shapes
from values import Names, Scalar, Types


class Tables:
    def __init__(self, types: Types, arguments: Arguments) -> None:
        self.key_values = {key: types.sets[title] for key, title in arguments.key_values.items()}
        self.written: dict[Names, str] = {}
        self.lines: list[str] = []

    def names(self, names: Names | None) -> str:
        """A pointer to the table, which is written when it is first needed."""
        if names is None:
            return "NULL"
        if names not in self.written:
            self.written[names] = identifier = f"names_{len(self.written)}_{names.title}"
            rows = [f'{{(int64_t){value % (1 << 64):#x}u, "{name}", {self.names(self.key_values.get(name))}}},'
                    for name, value in names.constants]
            self.lines += [f'static struct arg_names {identifier} = {{"{names.title}", {str(names.are_flags).lower()}, '
                           f"{len(rows)}, (const struct arg_name[]){{", *indent(rows), "}};", ""]
        return f"&{self.written[names]}"

    def scalar(self, scalar: Scalar, type_name: str) -> str:
        place = f"ARG_AT({type_name}, {scalar.member})" if scalar.member else f"ARG_WHOLE({type_name})"
        return f'{{"{scalar.suffix}", {place}, ARG_{scalar.style}, {self.names(scalar.names)}}}'

    def argument(self, argument: Argument, given: str) -> str:
        members = [f'"{argument.name}"', f"ARG_{argument.shape}", f"ARG_AT({given}, {argument.member})"]
        members += [f".{flag} = true" for flag in ("is_output", "needs_success") if getattr(argument, flag)]
        if argument.scalars:
            scalars = ", ".join(self.scalar(scalar, argument.type) for scalar in argument.scalars)
            members += [f".item_bytes = sizeof({argument.type})", f".scalar_count = {len(argument.scalars)}",
                        f".scalars = (const struct arg_scalar[]){{{scalars}}}"]
        for kind, value in argument.length.items():
            place = {"constant": value, "given": f"ARG_AT({given}, {value})",
                     "written": f"{{offsetof({given}, {value}), sizeof *(({given} *)0)->{value}}}"}[kind]
            members.append(f".length.{kind} = {place}")
        if argument.is_inner:
            members.append(f".inner = ARG_AT({argument.type}, {argument.text_member})")
        if argument.text_lengths:
            members.append(f".text_lengths = ARG_AT({given}, {argument.text_lengths})")
        return f"{{{', '.join(members)}}},"

    def event(self, name: str, function: Function, arguments: list[Argument]) -> list[str]:
        if not arguments:
            return [f'{{"{name}"}},']
        rows = [self.argument(argument, f"struct given_{function.symbol}") for argument in arguments]
        return [f'{{"{name}", {len(rows)}, (const struct arg[]){{', *indent(rows), "}},"]


def source(api: Api, arguments: Arguments) -> str:
    types = Types(api, arguments)
    shapes, tables = Shapes(types, arguments), Tables(types, arguments)
    namesakes = Counter(function.name for function in api.functions if function.id_of == function.symbol)
    functions = []
    for function in api.functions:
        if function.id_of != function.symbol:
            functions.append("{.probe = NULL},")
            continue
        name = function.name if namesakes[function.name] == 1 and function.name.isidentifier() else function.symbol
        entries, exits = shapes.events(function)
        events = tables.event(f"{name}_entry", function, entries) + tables.event(f"{name}_exit", function, exits)
        functions += ["{{", *indent(events), "}},"]
    return "\n".join([BANNER, '#include "lttng/arguments/tables.h"', f'#include "generated-{api.name}.h"', "",
                      f'const char arg_provider_name[] = "iprof_{api.name}";', "", *tables.lines,
                      "struct arg_function arg_functions[] = {", *indent([*functions, "{.probe = NULL},"]),
                      "};"]) + "\n"


def idle_lines(arguments: Arguments) -> list[str]:
    """After source(). These are no errors, since other releases of the headers name things differently."""
    return [f"{form.where}: '{form.text}' applies to no function of these headers"
            for form in arguments.forms if not form.used]

"""Writes an API's wrappers and tables. The logic is in core/; what is written here only calls it."""
from annotations import matches
from c_text import BANNER, indent, strings
from headers import Variable, unqualified
from model import Api, Function, Hook


def declare(variable: Variable) -> str:
    if "(" in variable.type:
        return f"__typeof__({variable.type}) {variable.name}"
    return f"{variable.type}{'' if variable.type.endswith('*') else ' '}{variable.name}"


def signature(function: Function) -> str:
    parameters = ", ".join(map(declare, function.parameters)) or "void"
    return declare(Variable(f"{function.symbol}({parameters})", function.returns))


def invocation(function: Function, pointer: str) -> str:
    arguments = ", ".join(parameter.name for parameter in function.parameters)
    return f"((__typeof__(&{function.symbol})){pointer})({arguments})"


def without_runtime(function: Function) -> list[str]:
    """What a wrapper does if it has no real function."""
    lines = []
    if function.status_type and function.status_parameter:
        lines = [f"if ({function.status_parameter})",
                 f"    *{function.status_parameter} = {function.status_type.unsupported};"]
    if function.returns == "void":
        return [*lines, "return;"]
    if function.status_type and not function.status_parameter:
        return [f"return {function.absent or function.status_type.unsupported};"]
    return [*lines, f"return {function.absent or f'({function.returns}){{0}}'};"]


def outcome(api: Api, function: Function) -> str:
    """The call's status and whether that is a failure, as two arguments."""
    if not function.status_type:
        return "0, false"
    status = f"*{function.status_parameter}" if function.status_parameter else "result"
    known = api.statuses[function.status_type.name]
    benign = [value for value, name in known.items() if matches(name, function.benign)]
    failed = " && ".join([f"{status} != 0", *(f"(int){status} != {value} /* {known[value]} */" for value in benign)])
    if "*" in function.benign:
        failed = "false"
    if function.status_type.offset:
        status = f"{status} ? {status} + {function.status_type.offset} : 0"
    return f"{status}, {failed}"


def in_hook(lines: list[str]) -> list[str]:
    return ["if (hook_enter(&call)) {", *indent([*lines, "hook_leave(&call);"]), "}"]


def hook_before(hook: Hook) -> list[str]:
    inputs = ", ".join(f".{member} = {value}" for member, value in hook.inputs.items())
    lines = [f"struct {hook.name} facts = {{{inputs or 0}}};"]
    if "before" in hook.stages:
        lines += in_hook([f"{hook.name}_before(&call, &facts);"])
    elif "before_unguarded" in hook.stages:
        lines += ["if (call.hooked)", f"    {hook.name}_before_unguarded(&call, &facts);"]
    return lines


def hook_after(hook: Hook) -> list[str]:
    stage = next((stage for stage in hook.stages if stage.startswith("after")), None)
    if not stage:
        return []
    lines = ["facts.result = result;"] if hook.takes_result else []
    if hook.outputs:
        outputs = [f"facts.{member} = {value};" for member, value in hook.outputs.items()]
        lines += ["if (!call.failed) {", *indent(outputs), "}"]
    lines.append(f"{hook.name}_{stage}(&call, &facts);")
    lines += ["result = facts.result;"] if hook.takes_result else []
    return in_hook(lines) if stage == "after" else ["if (call.hooked) {", *indent(lines), "}"]


def real_call(function: Function, pointer: str) -> list[str]:
    call = invocation(function, pointer)
    hook = function.hook
    answered = f"call.hooked && {hook.name}_instead(&call, &facts)" if hook and "instead" in hook.stages else None
    if function.returns == "void":
        return [f"if (!({answered}))", f"    {call};"] if answered else [f"{call};"]
    value = f"{answered} ? facts.result : {call}" if answered else call
    return [f"{declare(Variable('result', function.returns))} = {value};"]


def given_struct(function: Function) -> str:
    """Where the wrapper keeps what --args records."""
    results = [Variable("result", function.returns)] if function.returns != "void" else []
    members = "".join(f" {declare(Variable(member.name, unqualified(member.type)))};"
                      for member in function.parameters + results)
    return f"struct given_{function.symbol} {{ struct given given;{members} }};"


def if_detailed(lines: list[str]) -> list[str]:
    return ["if (unlikely(call.detailed)) {", *indent(lines), "}"]


def record_entry(function: Function) -> list[str]:
    copies = [f"given.{parameter.name} = {parameter.name};" for parameter in function.parameters]
    return [f"struct given_{function.symbol} given;", *if_detailed([*copies, "arguments_enter(&call, &given.given);"])]


def record_exit(function: Function) -> list[str]:
    copies = ["given.result = result;"] if function.returns != "void" else []
    return if_detailed([*copies, "arguments_leave(&call, &given.given);"])


def own_status(function: Function) -> list[str]:
    """Gives the runtime somewhere to leave its status, if the program did not."""
    if not (function.status_type and function.status_parameter):
        return []
    return [f"{function.status_type.name} own_status = 0;", f"if (!{function.status_parameter})",
            f"    {function.status_parameter} = &own_status;"]


def return_result(function: Function) -> list[str]:
    return [] if function.returns == "void" else ["return result;"]


def any_call(api: Api, function: Function, begin: str, end: str) -> list[str]:
    body = ["struct call call;", f"if (!{begin}) {{", *indent(without_runtime(function)), "}"]
    body += record_entry(function) + own_status(function)
    if function.hook:
        body += hook_before(function.hook)
    if function.hook and "before" in function.hook.stages:
        body.append("call_restart(&call);")
    else:
        body += ["if (unlikely(call.detailed))", "    call_restart(&call);"]
    body += [*real_call(function, "call.real"), f"{end}(&call, {outcome(api, function)});"]
    if function.hook:
        body += hook_after(function.hook)
    return body + record_exit(function) + return_result(function)


def definition(head: str, body: list[str]) -> list[str]:
    return [head, "{", *indent(body), "}", ""]


def wrapper(api: Api, function: Function) -> list[str]:
    entry = f"&FUNCTION({function.symbol})"
    head = f"INTERPOSED {signature(function)}"
    site = "RETURN_ADDRESS, STACK_POINTER"
    if function.hook:
        return definition(head, any_call(api, function, f"call_begin(&call, {entry}, {site})", "call_end"))

    # With the rest in a function of its own, the usual call has no arguments to keep and few registers to save.
    unusual = f"unusual_{function.symbol}"
    parameters = [*map(declare, function.parameters), "const void *return_address", "const void *stack_pointer"]
    arguments = [*(parameter.name for parameter in function.parameters), site]
    rest = definition(f"NEVER_INLINE {declare(Variable(unusual, function.returns))}({', '.join(parameters)})",
                      any_call(api, function, f"call_begin_slowly(&call, {entry}, return_address, stack_pointer)",
                               "call_end_unusual"))
    real = f"RELAXED(FUNCTION({function.symbol}).real)"
    return rest + definition(head, [
        f"enum call_route route = call_route({entry}, RETURN_ADDRESS);",
        "if (route == CALL_SKIPPED)", f"    return {invocation(function, real)};",
        "struct call call;",
        f"if (route == CALL_SLOW || !call_begin_usual(&call, {entry}, {site}))",
        f"    return {unusual}({', '.join(arguments)});",
        *own_status(function), *real_call(function, real), f"call_end_usual(&call, {outcome(api, function)});",
        *return_result(function)])


def header(api: Api) -> str:
    """generated-NAME.h, which hooks include."""
    lines = [BANNER, "#pragma once", "", '#include "core/record/arguments.h"', '#include "hooks.h"', "",
             "/* Headers rename some functions, and the old names are still exported. */"]
    lines += [f"#undef {function.symbol}" for function in api.functions]
    lines += ["", *(f"{signature(function)};" for function in api.functions), ""]
    lines += [*map(given_struct, api.functions), ""]
    lines += ["enum {", *(f"    INDEX_{function.symbol}," for function in api.functions),
              f"    {api.name.upper()}_FUNCTION_COUNT", "};", ""]
    lines += [f"#define THIS_API {api.number}",
              f"extern struct api api_{api.name} SHARED(api_{api.name});",
              f'extern struct function {api.name}_functions[] __attribute__((visibility("hidden")));',
              f"#define FUNCTION(symbol) {api.name}_functions[INDEX_##symbol]",
              "/* The runtime's own function, or NULL if it has none. */",
              f"#define REAL(symbol) ((__typeof__(&symbol))function_real(&{api.name}_functions[INDEX_##symbol]))"]
    return "\n".join(lines) + "\n"


def table_row(function: Function) -> str:
    # An interval that a runtime reports has nothing to wrap, and counts as bound from the start.
    binding = f".real = &FUNCTION({function.symbol})" if function.is_callback else f".wrapper = {function.symbol}"
    return (f'{{.id = THIS_API << IPROF_FUNCTION_BITS | INDEX_{function.id_of}, .symbol = "{function.symbol}", '
            f'.name = "{function.name}", {binding}, .class_ = IPROF_CLASS_{function.class_.upper()}, '
            f".exported = {str(function.exported).lower()}}},")


def tables(api: Api) -> str:
    """generated-NAME.c"""
    statuses = [f'{{.status = {value + status_type.offset}, .name = "{name}"}},'
                for status_type in api.annotations.statuses
                for value, name in sorted(api.statuses[status_type.name].items()) if value]
    patterns = [glob for glob in api.annotations.expected_exports() if not glob.startswith("!")]
    return "\n".join([
        BANNER, f'#include "generated-{api.name}.h"', "",
        f"struct function {api.name}_functions[] = {{", *indent([*map(table_row, api.functions), "{.id = 0},"]),
        "};", "",
        "static struct status_name statuses[] = {", *indent([*statuses, "{0},"]), "};", "",
        f"struct api api_{api.name} = {{",
        "    .number = THIS_API,",
        f"    .functions = {api.name}_functions,",
        f"    .function_count = {len(api.functions)},",
        "    .statuses = statuses,",
        f"    .status_count = {len(statuses)},",
        f"    .patterns = {strings(patterns)},",
        f"    .counts_outermost = {str('outermost' in api.annotations.directives).lower()},",
        "};"]) + "\n"


def source(api: Api, part: int, parts: int) -> str:
    """generated-NAME-PART.c: one of the stretches into which the wrappers are cut, to be compiled side by side."""
    wrapped = [function for function in api.functions if not function.is_callback]
    lines = [BANNER, f'#include "generated-{api.name}.h"', ""]
    for function in wrapped[len(wrapped) * part // parts:len(wrapped) * (part + 1) // parts]:
        lines += wrapper(api, function)
    return "\n".join(lines) + "\n"


def version_script(api: Api) -> str:
    """It names no version: an unversioned definition stands in for a symbol of any."""
    exports = [function.symbol for function in api.functions if function.exported]
    exports += [f"iprof_core_api_{api.name}", *api.annotations.words("export")]
    return "{\n  global:\n" + "".join(f"    {symbol};\n" for symbol in exports) + "  local: *;\n};\n"

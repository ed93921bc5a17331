"""Joins an API's headers and annotations into the functions to wrap."""
import fnmatch
import re
from dataclasses import dataclass, field

from annotations import AnnotationError, Annotations, Rule, StatusType, matches
from headers import Clang, Declarations, Prototype, Variable

MISSING_PREFIX = "missing_"  # of a prototype that counts only if the vendor's headers have none
MAX_FUNCTIONS = 1024  # IPROF_FUNCTION_BITS
MAX_APIS = 14  # a call record has four bits for its caller: 0 is the program, and 15 a library
WRAPPER_VARIABLES = ("call", "facts", "result", "status", "own_status", "given", "route", "return_address",
                     "stack_pointer")
FUNCTION_SETTINGS = ("name", "hook", "benign", "absent")  # every other key is a member of the hook's struct

STAGES = ("before", "before_unguarded", "instead", "after", "after_unguarded")


@dataclass
class Hook:
    """Hand-written code around a call. It gets the `struct NAME` that the wrapper fills in."""

    name: str
    stages: list[str]  # of STAGES
    inputs: dict[str, str]  # member: C expression
    outputs: dict[str, str]
    takes_result: bool


@dataclass
class Function:
    symbol: str
    name: str
    original: str  # the function that it is a twin or an alias of, or else its symbol
    returns: str
    parameters: list[Variable]
    exported: bool
    id_of: str  # the function whose id it has: itself, or its original if reports cannot tell the two apart
    is_callback: bool = False
    class_: str = "other"
    status_type: StatusType | None = None
    status_parameter: str | None = None  # where the status goes, if it is not the result
    benign: list[str] = field(default_factory=list)
    absent: str | None = None  # the result if there is no runtime
    hook: Hook | None = None
    rules: list[Rule] = field(default_factory=list)

    def expression(self, rule: Rule, text: str) -> str:
        """C text of a rule, with the header's names for its roles."""
        names = {role.lstrip("&"): parameter.name for role, parameter in zip(rule.roles, self.parameters)}
        return re.sub(r"(?<![\w.])(?<!->)[A-Za-z_]\w*", lambda word: names.get(word[0], word[0]), text)


@dataclass
class Api:
    annotations: Annotations
    number: int
    clang: Clang
    declarations: Declarations
    functions: list[Function]  # sorted by symbol
    statuses: dict[str, dict[int, str]]  # by type, the first name of each value

    @property
    def name(self) -> str:
        return self.annotations.name


def find_prototypes(annotations: Annotations, declarations: Declarations) -> dict[str, tuple[str, Prototype]]:
    """By symbol: the function whose annotations apply as well, and the prototype."""
    declared = {name.removeprefix(MISSING_PREFIX): prototype for name, prototype in declarations.functions.items()
                if name.startswith(MISSING_PREFIX)} | declarations.functions
    globs = annotations.words("functions")
    found = {name: (name, prototype) for name, prototype in declared.items() if matches(name, globs)}

    twins = [(form.replace("%", original) if "%" in form else original + form, original)
             for form, *words in annotations.directives.get("twins", [])
             for word in words for original in (fnmatch.filter(found, word) if "*" in word else [word])]
    for twin, original in twins + [(alias, original) for alias, original in annotations.directives.get("alias", [])]:
        if prototype := declared.get(twin) or declared.get(original):
            found[twin] = (original, prototype)
    return found | {name: (name, Prototype("void", ())) for name in annotations.words("callbacks")}


def name_parameters(prototype: Prototype) -> list[Variable]:
    def name(index: int, given: str) -> str:
        return f"{given}_" if given in WRAPPER_VARIABLES else given or f"argument{index + 1}"

    return [Variable(name(index, parameter.name), parameter.type)
            for index, parameter in enumerate(prototype.parameters)]


def make_hook(function: Function, name: str, declarations: Declarations) -> Hook:
    members = [member.name for member in declarations.structs.get(f"struct {name}", [])]
    stages = [stage for stage in STAGES if f"{name}_{stage}" in declarations.functions]
    if not members or not stages:
        raise AnnotationError(f"{function.symbol}: hooks.h lacks 'struct {name}' or its functions")
    hook = Hook(name, stages, {}, {}, "result" in members and function.returns != "void")
    for rule in function.rules:
        inputs = {role.lstrip("&"): role for role in rule.roles if role.lstrip("&") in members}
        inputs |= {key: text for key, text in rule.settings.items() if key not in FUNCTION_SETTINGS and "." not in key}
        for key in {**inputs, **rule.outputs}:
            if key not in members:
                raise AnnotationError(f"{rule.where}: 'struct {name}' has no member '{key}'")
        hook.inputs |= {key: function.expression(rule, text) for key, text in inputs.items()}
        hook.outputs |= {key: function.expression(rule, text) for key, text in rule.outputs.items()}
    return hook


def find_status(function: Function, annotations: Annotations) -> None:
    for status_type in annotations.statuses:
        parameters = [parameter.name for parameter in function.parameters if parameter.type == f"{status_type.name} *"
                      and parameter.name in annotations.words("status-parameter")]
        if function.returns == status_type.name or parameters:
            function.status_type = status_type
            function.status_parameter = None if function.returns == status_type.name else parameters[0]


def plain_name(symbol: str, suffixes: list[str]) -> str:
    """Without the suffixes, which are globs, in the order in which they are appended."""
    for suffix in reversed(suffixes):
        symbol = re.sub(fnmatch.translate(suffix), "", symbol)
    return symbol


def make_function(symbol: str, original: str, prototype: Prototype, annotations: Annotations,
                  declarations: Declarations) -> Function:
    is_callback = symbol in annotations.words("callbacks")
    suffixes = annotations.words("suffixes")
    function = Function(symbol, plain_name(symbol, suffixes), original, prototype.returns,
                        name_parameters(prototype),
                        exported=not is_callback and not matches(symbol, annotations.words("unexported")),
                        id_of=symbol, is_callback=is_callback)
    function.rules = [rule for rule in annotations.rules
                      if fnmatch.fnmatchcase(symbol, rule.glob) or fnmatch.fnmatchcase(original, rule.glob)]
    find_status(function, annotations)
    hook_name = None
    for rule in function.rules:
        if len(rule.roles) > len(function.parameters):
            raise AnnotationError(f"{rule.where}: {symbol} has only {len(function.parameters)} parameters")
        function.class_ = rule.class_ or function.class_
        function.name = rule.settings.get("name", function.name).replace("%", plain_name(original, suffixes))
        function.absent = rule.settings.get("absent", function.absent)
        function.benign += rule.settings["benign"].split(",") if "benign" in rule.settings else []
        hook_name = rule.settings.get("hook", hook_name)
    if hook_name:
        function.hook = make_hook(function, hook_name, declarations)
    return function


def status_names(status_type: StatusType, clang: Clang, declarations: Declarations) -> dict[int, str]:
    values = dict(declarations.enumerators(status_type.name))
    if status_type.macros:
        macros = clang.macro_values([name for name in clang.macro_names() if matches(name, status_type.macros)])
        values |= {name: value for name, value in macros.items() if -(1 << 31) <= value <= status_type.highest}
    return {value: name for name, value in reversed(values.items())}


def share_ids(functions: list[Function]) -> None:
    by_symbol = {function.symbol: function for function in functions}

    def outline(function: Function) -> tuple[str, ...]:
        return function.name, function.class_, function.returns, *(each.type for each in function.parameters)

    for function in functions:
        if (original := by_symbol.get(function.original)) and outline(original) == outline(function):
            function.id_of = original.symbol


def make_api(annotations: Annotations, number: int, clang: Clang) -> Api:
    declarations = clang.declarations()
    functions = [make_function(symbol, original, prototype, annotations, declarations)
                 for symbol, (original, prototype) in sorted(find_prototypes(annotations, declarations).items())]
    share_ids(functions)
    if annotations.words("functions") and not functions:
        raise AnnotationError(f"{annotations.name}: the headers declare nothing that @functions matches")
    # An id is a function's place in the table, so only those that share one may stand beyond the ids' range.
    if any(function.id_of == function.symbol for function in functions[MAX_FUNCTIONS:]):
        raise AnnotationError(f"{annotations.name}: {len(functions)} functions; an API has at most {MAX_FUNCTIONS}")
    statuses = {status.name: status_names(status, clang, declarations) for status in annotations.statuses}
    return Api(annotations, number, clang, declarations, functions, statuses)

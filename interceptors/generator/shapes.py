"""Decides how each argument is recorded: by its type, unless the `arguments` file says otherwise."""
import re
from dataclasses import dataclass, field, replace

from annotations import AnnotationError, matches
from arguments import Arguments, Form
from headers import Variable, unqualified
from model import Function
from values import Names, Scalar, Types, field_name

TAKEN_NAMES = ("process", "thread", "call", "result")


@dataclass
class Argument:
    """A `struct arg` of lttng/arguments/tables.h."""

    name: str  # in the trace
    member: str  # of the struct given_FUNCTION
    shape: str
    type: str = ""  # that the scalars are in
    scalars: list[Scalar] = field(default_factory=list)
    length: dict[str, str] = field(default_factory=dict)
    text_lengths: str | None = None
    text_member: str | None = None  # a string in the struct that it points to
    is_inner: bool = False  # it is that string
    is_output: bool = False
    needs_success: bool = False


class Mismatch(Exception):
    """A form that does not suit the parameter's type."""


def pointee(type_name: str) -> str | None:
    """None for a typedef of a pointer, which is a handle."""
    bare = unqualified(type_name)
    return bare[:-1].strip() if bare.endswith("*") and "(" not in bare else None


def is_const(type_name: str) -> bool:
    return bool(re.search(r"\bconst\b", type_name.rpartition("*")[2]))


class Shapes:
    def __init__(self, types: Types, arguments: Arguments) -> None:
        self.types = types
        self.forms = arguments.forms

    def scalars(self, type_name: str, names: Names | None) -> list[Scalar]:
        scalars = self.types.scalars(type_name)
        if names and (len(scalars) != 1 or scalars[0].suffix or scalars[0].style == "REAL"):
            raise Mismatch("only an integer has names")
        return [replace(scalars[0], names=names)] if names else scalars

    def value(self, name: str, variable: Variable, names: Names | None = None) -> Argument:
        scalars = self.scalars(variable.type, names)
        return Argument(name, variable.name, "VALUE" if scalars else "OPAQUE", unqualified(variable.type), scalars)

    def target(self, name: str, variable: Variable, names: Names | None, length: dict[str, str]) -> Argument:
        """What a pointer leads to."""
        item = unqualified(pointee(variable.type) or "")
        if not item:
            raise Mismatch("it is no pointer")
        found = Argument(name, variable.name, "TEXT", length=length)
        if item == "char":
            return found
        if item == "void" and length:
            return replace(found, shape="BYTES")
        found = replace(found, type=item, scalars=self.scalars(item, names))
        if not found.scalars:
            raise Mismatch("what it points to is opaque, large or of no known size")
        if not length:
            return replace(found, shape="POINTEE")
        if len(found.scalars) > 1 or found.scalars[0].suffix:
            raise Mismatch("arrays of structs are not recorded")
        if item in ("const char *", "char *"):
            return replace(found, shape="TEXTS")
        return replace(found, shape="NAMED" if found.scalars[0].names else "ARRAY")

    def default_form(self, variable: Variable) -> str:
        """A pointer to const is followed if it cannot be an array; any other is an output."""
        item = pointee(variable.type)
        if item is None or self.types.is_handle(item):
            return "value"
        if unqualified(item) == "char":
            return "in" if is_const(item) else "value"
        scalars = self.types.scalars(item)
        if is_const(item):
            return "in" if scalars and scalars[0].suffix else "value"
        return "out" if scalars else "value"

    def shape(self, name: str, variable: Variable, form: str, names: Names | None = None,
              length: dict[str, str] | None = None) -> tuple[Argument, Argument | None]:
        """At the entry and at the exit."""
        if form in ("value", "address"):
            return self.value(name, variable, names), None
        if form == "hex":
            if not self.types.is_integer(variable.type):
                raise Mismatch("it is no integer")
            return replace(self.value(name, variable), scalars=[Scalar("", "", "HEX")]), None
        target = self.target(name, variable, names, length or {})
        if form == "properties":
            if not self.types.is_integer(target.type):
                raise Mismatch("a property list holds integers")
            return replace(target, shape="PROPERTIES"), None
        output = replace(target, is_output=True, needs_success=True)
        return self.value(name, variable) if form == "out" else target, None if form == "in" else output

    def check_lengths(self, form: Form, types: dict[str, str]) -> None:
        if "given" in form.length and not self.types.is_integer(types[form.length["given"]]):
            raise Mismatch(f"{form.length['given']} is no integer")
        for pointer in (form.length.get("written"), form.text_lengths):
            if pointer and not self.types.is_integer(pointee(types[pointer]) or ""):
                raise Mismatch(f"{pointer} does not point to an integer")

    def check_text_member(self, form: Form, entry: Argument) -> None:
        structs = self.types.api.declarations.structs
        members = [member for name in self.types.chain(entry.type) for member in structs.get(name, [])]
        if form.text_member and Variable(form.text_member, "const char *") not in members:
            raise Mismatch(f"{form.text_member} is no @enum or @flags, and no string in what it points to")

    def parameter(self, function: Function, variable: Variable, name: str) -> tuple[Argument, Argument | None]:
        if function.status_type and variable.name == function.status_parameter:
            entry, output = self.shape(name, variable, "out", self.types.status_names(function.status_type.name))
            return entry, output and replace(output, needs_success=False)

        types = {parameter.name: parameter.type for parameter in function.parameters}
        spellings = {function.symbol, function.name, function.original}
        for form in reversed(self.forms):
            if (variable.name not in form.parameters or not form.needs() <= types.keys()
                    or not any(matches(spelling, form.globs) for spelling in spellings)):
                continue
            try:
                self.check_lengths(form, types)
                names = self.types.sets[form.names] if form.names else None
                entry, output = self.shape(name, variable, form.form, names, form.length)
                self.check_text_member(form, entry)
            except Mismatch as mismatch:
                if not spellings & set(form.globs):
                    continue  # a glob takes the functions that it suits
                raise AnnotationError(f"{form.where}: '{form.text}' does not suit {function.symbol}'s "
                                      f"{variable.type} {variable.name}: {mismatch}") from None
            form.used = True
            return replace(entry, text_lengths=form.text_lengths, text_member=form.text_member), output
        return self.shape(name, variable, self.default_form(variable))

    def result(self, function: Function) -> list[Argument]:
        variable = Variable("result", function.returns)
        if function.returns == "void":
            return []
        if function.status_type and not function.status_parameter:
            return [self.value("result", variable, self.types.status_names(function.status_type.name))]
        if function.returns == "const char *":
            return [self.target("result", variable, None, {})]
        return [self.value("result", variable)]

    def events(self, function: Function) -> tuple[list[Argument], list[Argument]]:
        """The arguments of the entry and of the exit."""
        entries, exits = [], self.result(function)
        taken = set(TAKEN_NAMES)
        for variable in function.parameters:
            name = field_name(variable.name)
            while name in taken:
                name += "_arg"
            taken.add(name)
            entry, output = self.parameter(function, variable, name)
            entries.append(entry)
            if entry.text_member:
                entries.append(Argument(field_name(entry.text_member), entry.member, "TEXT", entry.type,
                                        text_member=entry.text_member, is_inner=True))
            exits += [output] if output else []
        return entries, exits

"""Breaks C types down into the numbers that can be recorded, and finds the names of their values."""
import re
from dataclasses import dataclass

from annotations import matches
from arguments import Arguments, NameSet
from headers import Variable, unqualified
from model import Api

MAX_MEMBERS = 32  # a struct with more is not looked into
INTEGER = re.compile(r"_Bool|bool|((un)?signed|char|short|int|long)( (char|short|int|long))*")


@dataclass(frozen=True)
class Names:
    """An enumeration, or a set of flags."""

    title: str
    are_flags: bool
    constants: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Scalar:
    member: str  # as C spells it, or "" for the value itself
    suffix: str  # of its field's name
    style: str  # enum arg_style
    names: Names | None = None


def first_names(title: str, are_flags: bool, values: dict[str, int]) -> Names | None:
    by_value: dict[int, str] = {}
    for name, value in values.items():
        by_value.setdefault(value, name)
    constants = tuple((name, value) for value, name in by_value.items())
    return Names(title.replace(" ", "_"), are_flags, constants) if constants else None


def field_name(name: str) -> str:
    """Leading and double underscores have a meaning in the trace."""
    return re.sub("_+", "_", name).strip("_") or "value"


class Types:
    def __init__(self, api: Api, arguments: Arguments) -> None:
        self.api = api
        self.handles = arguments.handles
        macros = api.clang.macro_names() if arguments.sets else []
        wanted = [name for name in macros if any(matches(name, each.globs) for each in arguments.sets.values())]
        self.constants = api.clang.macro_values(wanted) if wanted else {}
        for enumerators in api.declarations.enums.values():
            self.constants |= enumerators
        self.sets = {title: self.gather(title, name_set) for title, name_set in arguments.sets.items()}

    def gather(self, title: str, name_set: NameSet) -> Names | None:
        values = {name: value for name, value in self.constants.items() if matches(name, name_set.globs)
                  and (not name_set.ranges or any(value in each for each in name_set.ranges))}
        if name_set.are_flags:  # 1 << 31 is negative in an int
            values = {name: value % (1 << 32) if value == -(1 << 31) else value for name, value in values.items()}
        return first_names(title, name_set.are_flags, values)

    def chain(self, type_name: str) -> list[str]:
        """The type and what its typedefs stand for, without qualifiers."""
        chain = [unqualified(type_name)]
        while (meaning := self.api.declarations.typedefs.get(chain[-1])) and unqualified(meaning) not in chain:
            chain.append(unqualified(meaning))
        return chain

    def is_integer(self, type_name: str) -> bool:
        return bool(INTEGER.fullmatch(self.chain(type_name)[-1]))

    def is_handle(self, type_name: str) -> bool:
        return any(name.removeprefix("struct ") in self.handles for name in self.chain(type_name))

    def status_names(self, type_name: str) -> Names | None:
        return first_names(type_name, False, {name: value for value, name in self.api.statuses[type_name].items()})

    def scalars(self, type_name: str) -> list[Scalar]:
        """Empty for a union, an array, or a struct that is opaque or large."""
        declarations = self.api.declarations
        chain = self.chain(type_name)
        base = chain[-1]
        names = next((self.sets[name] for name in chain if self.sets.get(name)), None)
        if base.endswith("*") or ("(*)" in base and "[" not in base):
            return [Scalar("", "", "HEX")]
        if base in ("float", "double"):
            return [Scalar("", "", "REAL")]
        if INTEGER.fullmatch(base):
            is_unsigned = base.startswith(("unsigned", "_Bool", "bool"))
            return [Scalar("", "", "UNSIGNED" if is_unsigned else "SIGNED", names)]
        if enum := next((name for name in chain if name in declarations.enums), None):
            values = declarations.enums[enum]
            is_unsigned = max(values.values(), default=0) >= 1 << 31
            return [Scalar("", "", "UNSIGNED" if is_unsigned else "SIGNED", names or first_names(enum, False, values))]
        return self.members(next((declarations.structs[name] for name in chain if name in declarations.structs), []))

    def members(self, members: list[Variable]) -> list[Scalar]:
        if [member.name for member in members] == ["handle"] and self.is_integer(members[0].type):
            return [Scalar("handle", "", "HEX")]
        found = [Scalar(f"{member.name}.{inner.member}".rstrip("."), f"__{field_name(member.name)}{inner.suffix}",
                        inner.style, inner.names)
                 for member in members if member.name and not member.is_bitfield and "reserved" not in member.name
                 for inner in self.scalars(member.type)]
        return found if len(found) <= MAX_MEMBERS else []

"""What C headers declare, as clang sees them."""
import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Node = dict[str, Any]


class HeaderError(Exception):
    """clang could not read the headers."""


@dataclass(frozen=True)
class Variable:
    """A parameter or a member."""

    name: str
    type: str
    is_bitfield: bool = False


@dataclass(frozen=True)
class Prototype:
    returns: str
    parameters: tuple[Variable, ...]


@dataclass
class Declarations:
    """Types are spelt as in C. An enum or struct is listed under its tag and under a typedef that defines it."""

    functions: dict[str, Prototype] = field(default_factory=dict)
    typedefs: dict[str, str] = field(default_factory=dict)
    enums: dict[str, dict[str, int]] = field(default_factory=dict)
    structs: dict[str, list[Variable]] = field(default_factory=dict)

    def spellings(self, type_name: str) -> list[str]:
        """The type, then what each typedef on the way stands for."""
        chain = [type_name]
        while (meaning := self.typedefs.get(chain[-1])) and meaning not in chain:
            chain.append(meaning)
        return chain

    def enumerators(self, type_name: str) -> dict[str, int]:
        return next((self.enums[name] for name in self.spellings(type_name) if name in self.enums), {})


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def variables(node: Node, kind: str) -> list[Variable]:
    return [Variable(child.get("name", ""), child["type"]["qualType"], child.get("isBitfield", False))
            for child in children(node, kind)]


def unqualified(type_name: str) -> str:
    """The type without its own const, volatile or restrict; those of what it points to stay."""
    qualifier = r"\b(const|volatile|restrict|__restrict)\b ?"
    target, star, own = type_name.rpartition("*")
    if "(" in type_name:
        return re.sub(rf"\(\*({qualifier})+\)", "(*)", type_name, count=1)
    return (target + star + re.sub(qualifier, "", own)).strip()


def constant_value(node: Node) -> int | None:
    if node.get("kind") == "ConstantExpr" and "value" in node:
        return int(node["value"])
    return next((value for child in node.get("inner", []) if (value := constant_value(child)) is not None), None)


def enum_values(node: Node) -> dict[str, int]:
    values: dict[str, int] = {}
    value = -1
    for constant in children(node, "EnumConstantDecl"):
        given = constant_value(constant)
        value = value + 1 if given is None else given
        values[constant["name"]] = value
    return values


def add_tagged_type(declarations: Declarations, name: str, node: Node) -> None:
    if node["kind"] == "EnumDecl":
        declarations.enums[name] = enum_values(node)
    elif node.get("tagUsed") == "struct" and node.get("completeDefinition"):
        declarations.structs[name] = variables(node, "FieldDecl")


class Clang:
    """Reads one header, with all that it includes."""

    def __init__(self, command: list[str], header: Path) -> None:
        self.command = [*command, "-std=gnu11", "-w", "-x", "c"]
        self.source = f'#include "{header.resolve()}"\n'

    def run(self, options: list[str], more_source: str = "", check: bool = True) -> str:
        done = subprocess.run([*self.command, *options, "-"], input=self.source + more_source,
                              capture_output=True, encoding="utf-8", errors="replace")
        if check and done.returncode:
            raise HeaderError(done.stderr)
        return done.stdout

    def write_dependencies(self, depfile: Path, target: Path) -> None:
        self.run(["-M", "-MF", str(depfile), "-MQ", str(target)])

    def declarations(self) -> Declarations:
        found = Declarations()
        tagged: dict[str, Node] = {}
        for node in json.loads(self.run(["-fsyntax-only", "-Xclang", "-ast-dump=json"]))["inner"]:
            kind, name = node.get("kind"), node.get("name", "")
            if kind == "FunctionDecl" and node.get("storageClass") != "static" and not node.get("variadic"):
                returns = node["type"]["qualType"].partition("(")[0].strip()
                found.functions.setdefault(name, Prototype(returns, tuple(variables(node, "ParmVarDecl"))))
            elif kind in ("EnumDecl", "RecordDecl"):
                tagged[node["id"]] = node
                if name:
                    add_tagged_type(found, f"{node.get('tagUsed', 'enum')} {name}", node)
            elif kind == "TypedefDecl":
                found.typedefs[name] = node["type"]["qualType"]
                for elaborated in children(node, "ElaboratedType"):
                    if owned := tagged.get(elaborated.get("ownedTagDecl", {}).get("id")):
                        add_tagged_type(found, name, owned)
        return found

    def macro_names(self) -> list[str]:
        """The macros that take no arguments and are not empty, in the order of their definitions."""
        lines = (line.split() for line in self.run(["-E", "-dD"]).splitlines() if line.startswith("#define "))
        return list(dict.fromkeys(words[1] for words in lines if len(words) > 2 and "(" not in words[1]))

    def macro_values(self, names: list[str]) -> dict[str, int]:
        """The values of those macros that are integers."""
        prefix = "iprof_value_of_"
        source = "".join(f"enum {{ {prefix}{name} = (long long)(({name}) | 0) }};\n" for name in names)
        options = ["-fsyntax-only", "-ferror-limit=0", "-Xclang", "-ast-dump=json",
                   "-Xclang", f"-ast-dump-filter={prefix}"]
        text = self.run(options, source, check=False)
        values: dict[str, int] = {}
        decoder = json.JSONDecoder()
        position = text.find("{")
        while position >= 0:
            node, end = decoder.raw_decode(text, position)
            if (value := constant_value(node)) is not None:
                values[node["name"].removeprefix(prefix)] = value
            position = text.find("{", end)
        return values

"""Reads an API's annotation file: what its headers cannot say. docs/develop/extending.md describes the syntax."""
import re
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Iterator

API_HEADER = Path(__file__).resolve().parents[2] / "include/iprof/api.h"
CLASSES = re.findall(r'^ +C\(\w+, +"(\w+)"', API_HEADER.read_text(encoding="utf-8"), re.M)
# The least and the most words that each takes.
DIRECTIVES = {
    # What to wrap
    "api": (2, 2), "version": (0, None), "functions": (1, None), "callbacks": (1, None), "status": (1, None),
    "status-parameter": (1, None), "unexported": (1, None), "export": (1, None), "twins": (2, None), "alias": (2, 2),
    "suffixes": (1, None), "outermost": (0, 0), "partial": (0, 0),
    # The descriptor
    "exports": (1, None), "runtime": (1, None), "with": (1, None), "inject": (2, 3), "search": (1, None),
    "device-files": (2, 2), "environment": (1, None), "library-frames": (1, None), "libraries": (1, None),
}


class AnnotationError(Exception):
    """A mistake in an annotation file, or a mismatch with the headers."""


def matches(name: str, globs: list[str]) -> bool:
    """Whether a glob matches, and none of those that begin with '!'."""
    return (any(fnmatchcase(name, glob) for glob in globs if not glob.startswith("!"))
            and not any(fnmatchcase(name, glob[1:]) for glob in globs if glob.startswith("!")))


@dataclass
class Rule:
    """One line about the functions that match a glob."""

    where: str
    glob: str
    roles: list[str]  # a name for each leading parameter, so that it does not matter what a header calls it
    class_: str | None = None
    settings: dict[str, str] = field(default_factory=dict)  # key=value
    outputs: dict[str, str] = field(default_factory=dict)  # key:=value, evaluated after a successful call


@dataclass
class StatusType:
    """A type in which 0 is success."""

    name: str
    unsupported: str
    offset: int  # keeps the values of two types of one API apart
    macros: list[str]  # globs of its names, if it is no enum
    highest: int  # macros with a higher value are no statuses


@dataclass
class Annotations:
    name: str = ""
    heading: str = ""
    directives: dict[str, list[list[str]]] = field(default_factory=dict)
    statuses: list[StatusType] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)

    def words(self, directive: str) -> list[str]:
        """The arguments of every line with that directive."""
        return [word for line in self.directives.get(directive, []) for word in line]

    def expected_exports(self) -> list[str]:
        """Globs of the runtime's exports that should all be wrapped."""
        return [] if "partial" in self.directives else self.words("functions")


def logical_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yields (place, text), with indented lines joined to the one before."""
    place, text = "", ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        line = line.partition("#")[0].rstrip()
        if line[:1].isspace():
            text += line
        elif line:
            if text:
                yield place, text
            place, text = f"{path.parent.name}/{path.name}:{number}", line
    if text:
        yield place, text


def split_words(place: str, text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise AnnotationError(f"{place}: {str(error).lower()}") from None


def check_directive(place: str, directive: str, words: list[str]) -> None:
    if directive not in DIRECTIVES:
        raise AnnotationError(f"{place}: '@{directive}' is none of @{', @'.join(DIRECTIVES)}")
    least, most = DIRECTIVES[directive]
    if len(words) < least or (most is not None and len(words) > most):
        expected = f"at least {least}" if most is None else str(least) if least == most else f"{least} or {most}"
        raise AnnotationError(f"{place}: @{directive} takes {expected}, not {len(words)} words")
    if directive == "inject" and len(words) == 3 and words[1] != "self":
        raise AnnotationError(f"{place}: only 'self' may be followed by a separator or by 'if-set'")


def parse_rules(place: str, text: str) -> list[Rule]:
    head = re.match(r"([\w*?|[\]]+)(?:\(([^)]*)\))?(.*)", text)
    if not head:
        raise AnnotationError(f"{place}: expected a function's name")
    roles = [role.strip() for role in head[2].split(",")] if head[2] else []
    rules = [Rule(place, glob, roles) for glob in head[1].split("|")]
    for word in split_words(place, head[3]):
        key, equals, value = word.partition("=")
        if not equals and word not in CLASSES:
            raise AnnotationError(f"{place}: '{word}' is not a class of call; those are {', '.join(CLASSES)}")
        for rule in rules:
            if not equals:
                rule.class_ = word
            elif key.endswith(":"):
                rule.outputs[key[:-1]] = value
            else:
                rule.settings[key] = value
    return rules


def parse_status(place: str, words: list[str]) -> StatusType:
    settings = dict(word.split("=", 1) for word in words[1:] if "=" in word)
    if "unsupported" not in settings:
        raise AnnotationError(f"{place}: a status type needs unsupported=NAME")
    macros = [word for word in words[1:] if "=" not in word]

    def number(key: str, default: int) -> int:
        try:
            return int(settings[key], 0) if key in settings else default
        except ValueError:
            raise AnnotationError(f"{place}: the {key} '{settings[key]}' is not a number") from None

    return StatusType(words[0], settings["unsupported"], number("offset", 0), macros, number("max", (1 << 31) - 1))


def read_annotations(path: Path) -> Annotations:
    result = Annotations()
    for place, text in logical_lines(path):
        if not text.startswith("@"):
            result.rules += parse_rules(place, text)
            continue
        directive, *words = split_words(place, text[1:]) or [""]
        check_directive(place, directive, words)
        if directive == "api":
            result.name, result.heading = words
        elif directive == "status":
            result.statuses.append(parse_status(place, words))
        else:
            result.directives.setdefault(directive, []).append(words)
    if not result.name:
        raise AnnotationError(f"{path.parent.name}/{path.name}: no '@api NAME HEADING' line")
    return result

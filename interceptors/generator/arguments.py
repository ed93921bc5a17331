"""Reads an API's `arguments` file: what types cannot say about arguments. See docs/develop/extending.md."""
import re
from dataclasses import dataclass, field
from pathlib import Path

from annotations import AnnotationError, logical_lines

FORMS = ("in", "out", "inout", "properties", "address", "hex")
ITEM = re.compile(r"(?P<parameters>[\w|]+)=(?P<form>\w+)(?:\[(?P<length>[^\]]*)\])?(?::(?P<detail>\w+))?")
LENGTH = re.compile(r"(?P<constant>[1-9]\d{0,5})|(?P<given>[A-Za-z_]\w*)|\*(?P<written>[A-Za-z_]\w*)")


@dataclass
class NameSet:
    """An `@enum` or `@flags` line."""

    where: str
    are_flags: bool
    globs: list[str]
    ranges: list[range]


@dataclass
class Form:
    """What one `PARAMETER=FORM[LENGTH]:DETAIL` says."""

    where: str
    text: str
    globs: list[str]  # of functions
    parameters: list[str]
    form: str  # of FORMS, or "value"
    length: dict[str, str]  # of constant, given and written
    names: str | None = None  # a NameSet
    text_lengths: str | None = None  # a parameter
    text_member: str | None = None  # of the struct that the parameter points to
    used: bool = False

    def needs(self) -> set[str]:
        """The other parameters that a function must have."""
        return {name for name in (self.length.get("given"), self.length.get("written"), self.text_lengths) if name}


@dataclass
class Arguments:
    sets: dict[str, NameSet] = field(default_factory=dict)
    key_values: dict[str, str] = field(default_factory=dict)  # key of a property list: the set of its value
    handles: set[str] = field(default_factory=set)
    forms: list[Form] = field(default_factory=list)


def parse_set(place: str, are_flags: bool, words: list[str]) -> NameSet:
    result = NameSet(place, are_flags, [word for word in words if ".." not in word], [])
    for word in words:
        first, dots, last = word.partition("..")
        try:
            result.ranges += [range(int(first, 0), int(last, 0) + 1)] if dots else []
        except ValueError:
            raise AnnotationError(f"{place}: '{word}' is not a range such as 0x1000..0x10ff") from None
    if not result.globs:
        raise AnnotationError(f"{place}: expected a name and then the globs of its constants")
    return result


def parse_length(place: str, text: str | None) -> dict[str, str]:
    length = {}
    for part in [] if text is None else text.split(","):
        match = LENGTH.fullmatch(part)
        if not match or not match.lastgroup or match.lastgroup in length:
            raise AnnotationError(f"{place}: '{text}' is not a length such as 3, count or capacity,*count_ret")
        length[match.lastgroup] = match[match.lastgroup]
    return length


def parse_form(place: str, globs: list[str], word: str, sets: dict[str, NameSet]) -> Form:
    item = ITEM.fullmatch(word)
    if not item:
        raise AnnotationError(f"{place}: '{word}' is not PARAMETER=FORM, such as sizes=in[count]")
    form = Form(place, word, globs, item["parameters"].split("|"), item["form"], parse_length(place, item["length"]))
    if form.form in sets and not item["detail"]:
        form.form, form.names = "value", form.form
    elif form.form not in FORMS:
        raise AnnotationError(f"{place}: '{form.form}' is no @enum or @flags above, and none of {', '.join(FORMS)}")
    elif item["detail"] in sets:
        form.names = item["detail"]
    elif item["detail"] and form.form == "in" and form.length:
        form.text_lengths = item["detail"]
    elif item["detail"] and form.form == "in":
        form.text_member = item["detail"]
    elif item["detail"]:
        raise AnnotationError(f"{place}: '{item['detail']}' is no @enum or @flags above")
    if form.length and form.form not in ("in", "out", "inout"):
        raise AnnotationError(f"{place}: in '{word}', only in, out and inout take a length")
    return form


def add_directive(result: Arguments, place: str, directive: str, words: list[str]) -> None:
    if directive in ("@enum", "@flags"):
        name_set = parse_set(place, directive == "@flags", words[1:])
        result.sets |= dict.fromkeys(words[0].split("|"), name_set)
    elif directive == "@handle":
        result.handles.update(words)
    elif directive == "@key" and len(words) == 2 and words[1] in result.sets:
        result.key_values[words[0]] = words[1]
    elif directive == "@key":
        raise AnnotationError(f"{place}: expected a constant and then an @enum or @flags above")
    else:
        raise AnnotationError(f"{place}: '{directive}' is none of @enum, @flags, @key, @handle")


def read_arguments(path: Path) -> Arguments:
    """A file that does not exist says nothing."""
    result = Arguments()
    for place, text in logical_lines(path) if path.exists() else []:
        head, *words = text.split()
        if head.startswith("@"):
            add_directive(result, place, head, words)
        elif not words or not re.fullmatch(r"[\w*?|!]+", head):
            raise AnnotationError(f"{place}: expected functions and then PARAMETER=FORM")
        else:
            result.forms += [parse_form(place, head.split("|"), word, result.sets) for word in words]
    return result

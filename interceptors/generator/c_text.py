"""Small pieces of C source, for all that the generator writes."""
BANNER = "/* Generated from the installed headers and the API's annotations. */"


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def string(text: str) -> str:
    """A literal that holds any text, in UTF-8."""
    return '"' + "".join(chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
                         for byte in text.encode()) + '"'


def strings(words: list[str]) -> str:
    """A list that ends with NULL."""
    return "(const char *const[]){" + "".join(f"{string(word)}, " for word in words) + "NULL}"


def structs(tag: str, rows: list[str]) -> str:
    """A list that ends with an entry of zeros."""
    return f"(const struct {tag}[]){{" + "".join(f"{{{row}}}, " for row in rows) + "{0}}"

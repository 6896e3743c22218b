"""What the headers declare outside `detail`, from Doxygen's XML."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, parse

C_HEADER = "include/strida/c.h"
# Doxygen's kinds, as Sphinx's directives name them.
KINDS = {"define": "macro", "typedef": "type", "variable": "var"}


@dataclass(frozen=True)
class Declaration:
    name: str  # relative to namespace `strida`, or for a member to its class
    kind: str
    signature: str
    comment: str  # as plain text, with code between backticks
    file: str
    line: int
    members: list["Declaration"] = field(default_factory=list)
    group: str = ""  # the heading of its `@name`, and on a second line that group's comment
    value: str = ""  # a macro's


def declarations(root: Path) -> list[Declaration]:
    """All of them, in the order of their files and lines."""
    with TemporaryDirectory() as output:
        environment = os.environ | {"STRIDA_DOXYGEN_OUTPUT": output}
        doxyfile = Path(__file__).with_name("Doxyfile")
        subprocess.run(["doxygen", doxyfile], cwd=root, env=environment, check=True)
        files = [
            x
            for kind in ("namespace*", "class*", "struct*", "*_8h*")
            for x in Path(output, "xml").glob(kind)
        ]
        compounds = [parse(file).getroot()[0] for file in files]
    by_name = {text(x, "compoundname"): x for x in compounds}
    # What an inline namespace declares is also listed in its parent.
    found = {(x.file, x.line): x for each in compounds for x in declared_by(each, by_name)}
    return [found[place] for place in sorted(found)]


def declared_by(compound: Element, by_name: dict[str, Element]) -> Iterator[Declaration]:
    kind, path = compound.get("kind"), text(compound, "compoundname")
    if kind == "file":
        for section in compound.iter("sectiondef"):
            for node in section.iter("memberdef"):
                group = f"{text(section, 'header')}\n{comment(section)}".strip()
                value = text(node, "initializer") if node.get("kind") == "define" else ""
                yield replace(member(node), group=group, value=value.replace("\\ ", ""))
        return
    if not path.startswith("strida") or "::detail" in path:
        return
    # Only the inline namespaces are in capitals.
    name = re.sub(r"^strida(::|$)|::[A-Z_]+\b", "", path)
    if kind != "namespace":
        yield record(compound, name)
        friends = (x for x in compound.iter("memberdef") if x.get("kind") == "friend")
        yield from (member(x) for x in friends if is_shown(x) and text(x, "name").isidentifier())
        return
    for node in filter(is_shown, compound.iter("memberdef")):
        alias = re.fullmatch(r"(detail::[\w:]+)<([\w:]+)>", text(node, "type"))
        found = member(node, name and f"{name}::")
        if found.kind == "type" and alias:
            found = instance(found, *(by_name[f"strida::{x}"] for x in alias.groups()))
        yield found


def record(compound: Element, name: str) -> Declaration:
    nodes = [x for x in compound.iter("memberdef") if is_shown(x)]
    # A friend that has a name of its own has an entry of its own.
    nodes = [x for x in nodes if x.get("kind") != "friend" or not text(x, "name").isidentifier()]
    if (
        compound.get("kind") == "class"
    ):  # Doxygen takes a private, unnamed struct's fields as public.
        nodes = [x for x in nodes if (x.get("kind"), x.get("static")) != ("variable", "no")]
    members = sorted(map(member, nodes), key=lambda x: x.line)
    bases = ", ".join(f"public {x.text}" for x in compound.findall("basecompoundref"))
    signature = template(compound) + name + (bases and f" : {bases}")
    kind = compound.attrib["kind"]
    return Declaration(name, kind, plain(signature), comment(compound), *place(compound), members)


def instance(alias: Declaration, generic: Element, argument: Element) -> Declaration:
    """An alias of a private template, such as `half`, as the class that it names."""
    whole = record(generic, text(generic, "compoundname").rpartition("::")[2])
    parameter = text(generic, "templateparamlist/param/type").split()[-1]
    typedefs = (x for x in argument.iter("memberdef") if x.get("kind") == "typedef")
    spellings = {f"{parameter}::{text(x, 'name')}": text(x, "type") for x in typedefs}
    spellings |= {"typename ": "", f"<{parameter}>": "", whole.name: alias.name.rpartition("::")[2]}

    def spelled(signature: str) -> str:
        for written, shown in spellings.items():
            signature = signature.replace(written, shown)
        return plain(signature)

    members = [replace(x, signature=spelled(x.signature)) for x in whole.members]
    return replace(alias, kind=whole.kind, signature=alias.name, members=members)


def is_shown(node: Element) -> bool:
    """It is not private, nor a member that only the library or the language itself calls."""
    name, arguments = text(node, "name"), text(node, "argsstring")
    returns = text(node, "type").replace("constexpr", "")
    return not (
        node.get("prot") != "public"
        or comment(node).startswith("Not public")
        or node.get("kind") == "friend"
        and not arguments
        or node.get("refqual") == "rvalue"
        or name.startswith("~")
        or re.search(r"= ?(delete|default)$|\) -> |^\(\w+ &&other\)", arguments)
        or not returns
        and "detail::" in name + arguments
    )


def member(node: Element, scope: str = "") -> Declaration:
    name, kind = scope + text(node, "name"), KINDS.get(node.attrib["kind"], node.attrib["kind"])
    head, of_type = template(node), text(node, "type")
    values = []
    if kind == "type":
        signature = name if of_type == f"struct {name}" else f"{head}{name} = {of_type}"
    elif kind == "enum":
        signature = name
        values = [enumerator(x, node) for x in node.findall("enumvalue")]
    elif kind == "macro":
        signature = name
    else:
        marks = [x for x in ("explicit", "static", "constexpr") if node.get(x) == "yes"]
        typed = " ".join([*(x for x in marks if x not in of_type), of_type, name])
        signature = f"{head}{typed}{text(node, 'argsstring')} {text(node, 'initializer')}"
        kind = "function" if kind == "friend" else kind
    return Declaration(name, kind, plain(signature), comment(node), *place(node), values)


def enumerator(node: Element, enumeration: Element) -> Declaration:
    name = text(node, "name")
    signature = f"{name} {text(node, 'initializer')}".strip()
    return Declaration(name, "enumerator", signature, comment(node), *place(enumeration))


def template(node: Element) -> str:
    def parameter(x: Element) -> str:
        default = text(x, "defval")
        return f"{text(x, 'type')} {text(x, 'declname')}" + (default and f" = {default}")

    parameters = ", ".join(map(parameter, node.findall("templateparamlist/param")))
    return parameters and f"template <{parameters}> "


def plain(signature: str) -> str:
    """The reference's first page says what the private names in a signature mean."""
    return re.sub(r"\b(strida|detail)::|\bfriend ", "", signature).strip()


def place(node: Element) -> tuple[str, int]:
    (location,) = node.findall("location")
    return location.attrib["file"], int(location.attrib["line"])


def text(node: Element, path: str) -> str:
    found = node.find(path)
    code = "" if found is None else " ".join("".join(found.itertext()).split())
    return code.replace("< ", "<").replace(" >", ">")


def comment(node: Element) -> str:
    def words(x: Element) -> str:
        if x.tag in ("computeroutput", "ref"):
            return f"`{''.join(x.itertext())}`"
        if x.tag != "para":
            raise ValueError(f"{text(node, 'name')}: its comment has markup: <{x.tag}>")
        return (x.text or "") + "".join(words(y) + (y.tail or "") for y in x)

    parts = "briefdescription", "detaileddescription", "description"
    paragraphs = [x for part in parts for x in node.findall(f"{part}/para")]
    return "\n\n".join(" ".join(words(x).split()) for x in paragraphs)

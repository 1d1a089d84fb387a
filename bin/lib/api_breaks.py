"""Lists the API breaks that a release's user docs make matter and that the changelog does not name.

Usage: api_breaks.py RELEASE CHANGELOG REPORT...

RELEASE is a folder with the release's pages and examples. Each REPORT is japicmp's XML for one library.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

MEMBERS = ("fields/field", "constructors/constructor", "methods/method")


def code_in(markdown):
    """The fenced blocks and the code spans of a page.

    >>> code_in("Close the `Hold`:\\n```java\\nhold.close();\\n```")
    ['Hold', 'java\\nhold.close();\\n']
    """
    return [found[1] for found in re.findall(r"(?s)(`+)(.+?)\1", markdown)]


def words_shown(release):
    pages = [release / "README.md", *release.glob("docs/*.md")]
    code = [text for page in pages if page.name != "architecture.md" for text in code_in(page.read_text("utf-8"))]
    code += [source.read_text("utf-8") for source in release.glob("examples/**/src/main/**/*.java")]
    return set(re.findall(r"\w+", " ".join(code)))


def short_name(type_):
    return type_.get("fullyQualifiedName").rpartition(".")[2].replace("$", ".")


def members(type_):
    return [member for path in MEMBERS for member in type_.findall(path)]


def is_constructor(member):
    return member.tag == "constructor"


def types_shown(types, words):
    """The types that the docs name, and those that a program meets unnamed, as in `Hold.builder(...).start()`."""
    shown = set()
    waiting = [name for name, type_ in types.items() if short_name(type_).rpartition(".")[2] in words]
    while waiting:
        name = waiting.pop()
        if name in shown or name not in types:
            continue
        shown.add(name)
        type_ = types[name]
        used = [member for member in members(type_) if member.get("name") in words]
        for part in [*used, *type_.findall("superclass"), *type_.findall("interfaces/interface")]:
            waiting += [value for element in part.iter() for value in element.attrib.values()]
    return shown


def incompatibilities(element):
    return [
        change.get("type")
        for change in element.findall("compatibilityChanges/compatibilityChange")
        if "false" in (change.get("binaryCompatible"), change.get("sourceCompatible"))
    ]


def breaks(type_, words):
    """Pairs of a name, such as Hold or Hold.withdraw, and what happened to it."""
    name = short_name(type_)
    for part in [type_, *type_.findall("superclass"), *type_.findall("interfaces/interface")]:
        yield from ((name, change) for change in incompatibilities(part))
    if type_.get("changeStatus") == "REMOVED":
        return
    for member in members(type_):
        # A new member can only break those who implement the type, whatever its name.
        if is_constructor(member) or member.get("name") in words or member.get("changeStatus") == "NEW":
            whole = name if is_constructor(member) else f"{name}.{member.get('name')}"
            for part in member.iter():
                yield from ((whole, change) for change in incompatibilities(part))


def is_named(name, changelog):
    """Whether a code span is this name, with or without arguments.

    >>> is_named("Hold.withdraw", "Replace `Hold.withdraw()` by `Hold.leave()`.")
    True
    >>> is_named("Hold", "`Hold.Status` has a new value, and a Hold reports it.")
    False
    """
    return any(span.partition("(")[0] == name for span in code_in(changelog))


def entries_since(release, changelog):
    """An entry that the release already had excuses no later break."""
    earlier = release / "CHANGELOG.md"
    old = set(earlier.read_text("utf-8").splitlines()) if earlier.exists() else set()
    return "\n".join(line for line in changelog.read_text("utf-8").splitlines() if line not in old)


def main(release, changelog, *reports):
    words = words_shown(release)
    types = {
        type_.get("fullyQualifiedName"): type_
        for report in reports
        for type_ in ElementTree.parse(report).findall("classes/class")
        if type_.get("changeStatus") != "NEW"
    }
    shown = types_shown(types, words)
    if not shown:
        sys.exit("muster: the docs show none of the types in japicmp's reports, so nothing was checked")
    entries = entries_since(release, changelog)
    found = sorted({each for name in shown for each in breaks(types[name], words) if not is_named(each[0], entries)})
    for name, change in found:
        print(f"`{name}`: {change}", file=sys.stderr)
    if found:
        sys.exit("muster: the release's docs show these names. Keep each, or name it in CHANGELOG.md with the upgrade step.")
    print(f"Checked the {len(shown)} of {len(types)} public types that the release's docs show.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

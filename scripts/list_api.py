"""Prints a crate's public API from its rustdoc pages, one promise a line: list_api.py target/doc/gpured

The pages show re-exported items where users find them, and name no crate or module that defines them. They leave out
what is private or `#[doc(hidden)]`, and where a signature names such an item, the list has `_`. A new item adds lines
and changes none.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

# Other crates' blanket impls and methods, impls that no program relies on, and what is not code.
NO_PROMISES = """#blanket-implementations-list, [id^=deref-methods], [id^=impl-Freeze-], [id^=impl-Drop-],
    [id^=impl-StructuralPartialEq-], .docblock, summary.hideme, .tooltip"""
# Such as `impl From<_> for Error`, which no program can use.
IMPL_OF_HIDDEN_ITEM = r"((?! where | \{ ).)*(?<!')\b_\b"


def read(page: Path) -> Tag:
    [content] = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select("#main-content")
    for element in content.select(NO_PROMISES):
        element.extract()
    return content


def code(element: Tag) -> str:
    """The element's code on one line, the same wherever rustdoc wrapped it."""
    for clause in element.select(".where, .code-attribute"):
        clause.insert_before(" ")
        clause.insert_after(" ")
    text = " ".join(element.get_text().split())
    text = re.sub(r",? \)", ")", text.replace("( ", "("))
    return re.sub(r",(?= [{}]|;|$)", "", text)


def signature(element: Tag) -> str:
    """Like `code`, without the names of a function's parameters, which no caller can rely on."""
    return re.sub(r"(\(|, )(?!self:)[a-z_]\w*: ", r"\1", code(element))


def public_names(page: Tag) -> set[str]:
    """The page's names that programs may write: what rustdoc links to, generic parameters and variants."""
    generics = re.findall(r"(?:impl|(?:fn|struct|enum|trait|type) \w+)<([^>]*)", page.get_text())
    return {
        "Self",
        *re.findall(r"(?:^|, )(?:const )?(\w+)", ", ".join(generics)),
        *(name for link in page.select("a, h1") for name in re.findall(r"\w+", link.get_text(" "))),
        *(str(variant["id"]).removeprefix("variant.") for variant in page.select("section.variant")),
    }


def anonymised(line: str, public: set[str]) -> str:
    """The line with `_` for each other name. A name before `=`, as in `Iterator<Item = T>`, never has a link."""
    return re.sub(r"\b[A-Z]\w*\b(?! =)", lambda name: name[0] if name[0] in public else "_", line)


def without_hidden_supertraits(trait: str) -> str:
    head, *supertraits = re.split(r": | \+ ", trait)
    shown = [bound for bound in supertraits if not bound.startswith("_")]
    return f"{head}: {' + '.join(shown)}" if shown else head


def with_sorted_bounds(auto_impl: str) -> str:
    """rustdoc writes the bounds of an auto trait's impl in an order that follows from private fields."""
    head, where, clause = auto_impl.partition(" where ")
    predicates = (predicate.partition(": ") for predicate in sorted(clause.split(", ")))
    return (
        head
        + where
        + ", ".join(of + colon + " + ".join(sorted(bounds.split(" + "))) for of, colon, bounds in predicates)
    )


def declaration(page: Tag, kind: str) -> Iterator[str]:
    """The item itself, and its fields, variants or trait members."""
    [whole, *_] = page.select("pre.item-decl")
    text = signature(whole) if kind == "fn" else code(whole)
    if kind == "trait":
        yield text.partition(" {")[0]
        yield from map(signature, page.select(".methods .code-header"))
        if not page.select("#dyn-compatibility"):
            yield "dyn compatible"
    elif kind in ("struct", "enum") and re.search(r"^#\[non_exhaustive\]|private fields", text):
        # Such a type may gain fields or variants, so each stands alone.
        yield re.sub(r" ?\(/\* private fields \*/\)", "", text.partition(" {")[0]).rstrip(";")
        yield from map(code, page.select(".structfield > code"))
        for variant in page.select("section.variant"):
            [header] = variant.select(".code-header")
            fields = [code(field) for field in page.select(f"[id^='{variant['id']}.field.'] > code")]
            if page.select(f"[id='{variant['id']}.fields'] .non-exhaustive"):
                yield from (f"{code(header)} {{ {field}, .. }}" for field in fields)
            else:
                yield code(header) + (f" {{ {', '.join(fields)} }}" if fields else "")
    else:
        yield text


def impls(page: Tag) -> Iterator[str]:
    """Each trait impl with its associated types, and each member of an inherent impl behind that impl's bounds."""
    for header in page.select(".impl > .code-header"):
        impl, summary = code(header), header.find_parent("summary")
        body = summary.find_next_sibling(class_="impl-items") if summary else None
        members = [signature(member) for member in body.select(".code-header")] if isinstance(body, Tag) else []
        if header.find_parent(id="synthetic-implementations-list"):
            yield with_sorted_bounds(impl)
        elif not header.find_parent(id="implementations-list"):
            yield impl
            members = [member for member in members if member.startswith("type ")]
        yield from (f"{impl} {{ {member} }}" for member in members)


def promises(crate: Path) -> Iterator[str]:
    for link in read(crate / "all.html").select(".all-items a"):
        file = crate / str(link["href"])
        page, kind = read(file), file.name.partition(".")[0]
        public = public_names(page)
        for line in (anonymised(line, public) for line in declaration(page, kind)):
            if kind == "trait" and line.startswith("pub "):
                line = without_hidden_supertraits(line)
            yield f"{link.get_text()}: {line}"
        for line in (anonymised(line, public) for line in impls(page)):
            if not re.match(IMPL_OF_HIDDEN_ITEM, line):
                yield line
    for index in crate.rglob("index.html"):
        module = "::".join(index.relative_to(crate).parent.parts) or "crate"
        for link in read(index).select(".reexports a[title]"):
            yield f"{module}: re-exports the {str(link['title']).split()[0]} {link.get_text()}"


if __name__ == "__main__":
    print(*sorted(set(promises(Path(sys.argv[1])))), sep="\n")

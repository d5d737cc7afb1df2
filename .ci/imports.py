"""Reports import cycles among the files and subdirectories of each directory under src/.

Usage: python3 .ci/imports.py [DIRECTORY]

An import is attributed to the file that defines the name, following re-exports. Test code is ignored.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The segments of a Rust path such as `crate::kernel::Matrix`.
RustPath = tuple[str, ...]
# The import graph of one directory: importing entry -> imported entry -> imported names.
Graph = dict[str, dict[str, set[str]]]

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S)
TEST_MODULE = re.compile(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\s+)?(?:mod \w+|use [^;]+)")
MODULE = re.compile(r"\bmod (\w+)")
USE = re.compile(r"\b(pub\s+)?use\s+([^;]+);")
PATH = re.compile(r"(?<![\w.])(?<!::)(?<!fn )(\w+(?:::\w+)*)([(!]?)")


def remove_item(code: str, header: re.Match[str]) -> tuple[str, str | None]:
    """Return `code` without the item that starts at `header`, and that item's body if it has one."""
    depth = 0
    for end in range(header.end(), len(code)):
        depth += {"{": 1, "}": -1}.get(code[end], 0)
        if depth == 0 and code[end] in ";}":
            break
    body = code[header.end() : end] if code[end] == "}" else None
    return code[: header.start()] + code[end + 1 :], body


def read_code(file: Path) -> str:
    """Return the source of `file` without comments, literals and `#[cfg(test)]` items."""
    code = COMMENT_OR_LITERAL.sub(" ", file.read_text(encoding="utf-8"))
    code = re.sub(r"\bpub\([^)]*\)", "pub", code)
    while test := TEST_MODULE.search(code):
        code, _ = remove_item(code, test)
    return code


def expand_use_tree(tree: str) -> Iterator[tuple[str, RustPath]]:
    """Yield the local name and the full path of each import in a `use` tree."""
    prefixes: list[RustPath] = [()]
    for text, separator in re.findall(r"([^{},]*)([{},])", tree + ","):
        path_text, _, alias = text.partition(" as ")
        path = prefixes[-1] + tuple(re.findall(r"\w+|\*", path_text))
        if separator == "{":
            prefixes.append(path)
        elif path_text.strip():
            path = path[:-1] if path[-1] == "self" else path
            yield alias.strip() or path[-1], path
        if separator == "}":
            prefixes.pop()


class Module:
    """A Rust module with its submodules, imports and path references."""

    def __init__(self, file: Path, code: str, parent: "Module | None" = None) -> None:
        self.file = file
        self.parent = parent
        self.root: Module = parent.root if parent else self
        self.children: dict[str, Module] = {}
        self.imports: dict[str, RustPath] = {}
        self.globs: list[RustPath] = []
        self.references: set[RustPath] = set()
        is_directory_module = file.name in ("mod.rs", "lib.rs")
        directory = file.parent if is_directory_module else file.with_suffix("")
        while header := MODULE.search(code):
            code, body = remove_item(code, header)
            if body is not None:
                self.children[header[1]] = Module(file, body, self)
            elif header[1] != "tests":
                child = directory / f"{header[1]}.rs"
                child = child if child.exists() else directory / header[1] / "mod.rs"
                self.children[header[1]] = Module(child, read_code(child), self)
        for public, tree in USE.findall(code):
            for alias, path in expand_use_tree(tree):
                if alias == "*":
                    self.globs.append(path[:-1])
                elif path != (alias,):
                    self.imports[alias] = path
                if not (public and is_directory_module):
                    self.references.add(path)
        for path_text, call in PATH.findall(USE.sub(" ", code)):
            # A bare imported name is a reference only if it is called or capitalised.
            # Otherwise it may be a local variable.
            if "::" in path_text or (path_text in self.imports and (call or path_text[0].isupper())):
                self.references.add(tuple(path_text.split("::")))
        self.items = set(re.findall(r"\b(?:fn|struct|enum|trait|type|const|static|macro_rules!) (\w+)", code))

    def iterate_modules(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.iterate_modules()

    def resolve(self, path: RustPath, seen: frozenset[tuple["Module", str]] = frozenset()) -> "Module | None":
        """Return the module that defines `path`, or None if it is outside this crate."""
        if not path or path[0] == "*":
            return self
        first = path[0]
        rest = path[1:]
        modules = {"crate": self.root, "super": self.parent, "self": self, **self.children}
        # A function may be re-exported under the name of its module.
        if first in self.imports and (self, first) not in seen and not (rest and first in modules):
            return self.resolve(self.imports[first] + rest, seen | {(self, first)})
        if module := modules.get(first):
            return module.resolve(rest, seen)
        if first in self.items:
            return self
        if (self, first) in seen:
            return None
        seen |= {(self, first)}
        for glob in self.globs:
            source = self.resolve(glob, seen)
            if source and source is not self and (definition := source.resolve(path, seen)):
                return definition
        return None


def build_directory_graphs(crate: Module) -> dict[Path, Graph]:
    graphs: dict[Path, Graph] = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    for module in crate.iterate_modules():
        for path in module.references:
            source = module.resolve(path)
            if source and source.file != module.file:
                directory = next(directory for directory in module.file.parents if directory in source.file.parents)
                importer = module.file.relative_to(directory).parts[0]
                imported = source.file.relative_to(directory).parts[0]
                graphs[directory][importer][imported].add(next((part for part in path if part[0].isupper()), path[-1]))
    return graphs


def find_reachable(graph: Graph, start: str) -> set[str]:
    """Return the nodes that are reachable from `start` by at least one edge."""
    visited: set[str] = set()
    stack = [start]
    while stack:
        unvisited = graph.get(stack.pop(), {}).keys() - visited
        visited |= unvisited
        stack.extend(unvisited)
    return visited


def find_cycles(graph: Graph) -> list[tuple[str, ...]]:
    """Return the strongly connected components that contain a cycle."""
    reachable = {node: find_reachable(graph, node) for node in graph}
    components = {
        tuple(sorted(other for other in reachable[node] if node in reachable.get(other, ()))) for node in graph
    }
    return sorted(components - {()})


def main() -> int:
    search_root = ROOT / "src"
    if len(sys.argv) > 1:
        search_root = Path(sys.argv[1]).resolve()
        if not search_root.is_dir():
            sys.exit(f"{sys.argv[1]} is not a directory")
    library = ROOT / "src/lib.rs"
    exit_code = 0
    for directory, graph in sorted(build_directory_graphs(Module(library, read_code(library))).items()):
        if not directory.is_relative_to(search_root):
            continue
        for cycle in find_cycles(graph):
            exit_code = 1
            print(f"{directory.relative_to(ROOT)}: import cycle among {', '.join(cycle)}")
            for importer in cycle:
                for imported in sorted(graph[importer].keys() & cycle):
                    print(f"  {importer} -> {imported}: {', '.join(sorted(graph[importer][imported]))}")
    return exit_code


if __name__ == "__main__":
    sys.exit(main())

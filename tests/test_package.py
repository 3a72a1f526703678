"""The package as a whole: its layers, its documented examples and its installation."""

import ast
import re
import shutil
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module

import nbformat
import pytest

import gdlab
from tests.helpers import CHAPTERS, ROOT, python, python_examples

SOURCE = ROOT / "src" / "gdlab"
# From the top down: our own parts, and the libraries that each layer may add.
LAYERS = [
    (
        "cli __main__ teaching book",
        "sphinx_exercise lunr "
        "sphinx docutils bs4 lxml nbclient nbformat jinja2 markupsafe psutil "
        "jupyter_client jupyter_core IPython markdown_it myst_parser",
    ),
    (
        "browser exercises live plots datasets claims _colors",
        "matplotlib mpl_toolkits pandas contourpy PIL",
    ),
    ("estimators diagnosis", "sklearn scipy torch"),
    (
        "_blocks _checks autodiff batching exact finite_differences gradient_check "
        "loop minimization objectives optimizers penalties run scaling schedules "
        "stopping curvature gradient_noise",
        "numpy autograd tqdm",
    ),
]
DEPTHS = {
    name: depth
    for depth, (parts, libraries) in enumerate(LAYERS)
    for name in [*(f"gdlab.{part}" for part in parts.split()), *libraries.split()]
}
# A watcher's plot() is documented, so it reaches up when it is called.
UPWARD = {("gdlab.diagnosis.watching.watcher", "gdlab.plots")}


def module_name(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)


def depth(module):
    """Look a module up. One that no layer lists is an error, not part of the core."""
    return DEPTHS[".".join(module.split(".")[: 1 + module.startswith("gdlab.")])]


def home(package, name):
    """Return the module that `from package import name` really draws on."""
    if package != "gdlab":
        return f"{package}.{name}" if is_module(f"{package}.{name}") else package
    return (
        f"gdlab.{name}"
        if is_module(f"gdlab.{name}")
        else getattr(gdlab, name).__module__
    )


def is_module(name):
    path = SOURCE.parent.joinpath(*name.split("."))
    return path.is_dir() or path.with_suffix(".py").is_file()


def imports(code):
    found = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are written in full"
            found |= {home(node.module, alias.name) for alias in node.names}
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "gdlab":
            found |= set() if node.attr[0] == "_" else {home("gdlab", node.attr)}
    standard = {"gdlab", *sys.stdlib_module_names}
    return {
        m for m in found if m.startswith("gdlab.") or m.split(".")[0] not in standard
    }


@cache
def graph():
    files = set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py"}
    return {module_name(f): imports(f.read_text(encoding="utf-8")) for f in files}


def test_every_way_to_import_is_seen():
    code = "import os, scipy\nfrom gdlab import plots, check\ndef f(): gdlab.datasets"
    assert imports(code) == {
        "scipy",
        "gdlab.plots",
        "gdlab.exercises.checker",
        "gdlab.datasets",
    }


def test_imports_run_only_downward():
    pairs = {(own, other) for own, others in graph().items() for other in others}
    assert {pair for pair in pairs if depth(pair[1]) < depth(pair[0])} == UPWARD


def test_no_modules_import_each_other():
    assert list(TopologicalSorter(graph()).static_order())


def test_one_file_imports_pytorch():
    users = [
        own
        for own, others in graph().items()
        if any(m.split(".")[0] == "torch" for m in others)
    ]
    assert users == ["gdlab.diagnosis.watching.torch_hooks"]


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_imports_only_public_names_and_links_to_its_code(path):
    listed = re.findall(
        r"automodule:: (\S+)", (ROOT / "chapters/api.md").read_text("utf-8")
    )
    cells = nbformat.read(path, as_version=4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            assert all(
                a.name in listed for a in node.names if a.name.startswith("gdlab")
            )
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("gdlab"):
            assert node.module in listed
            public = getattr(import_module(node.module), "__all__", None)
            for name in (alias.name for alias in node.names):
                assert not name.startswith("_")
                assert (
                    public is None
                    or name in public
                    or f"{node.module}.{name}" in listed
                )
    links = re.findall(r"\]\((\.\./src/[^)]+)\)", "".join(c.source for c in cells))
    assert links
    assert all((path.parent / link).is_file() for link in links)


def test_importing_loads_no_heavy_library():
    loaded = python("-c", "import gdlab, sys; print(*sys.modules)").stdout.split()
    assert "gdlab" in loaded
    assert not {"matplotlib", "pandas", "sklearn", "sphinx", "tqdm"} & set(loaded)


def test_the_contributors_example_prints_what_it_says(capsys):
    (example,) = python_examples("docs/contributing.md")
    exec(example, {"__name__": __name__})
    assert capsys.readouterr().out.strip() == example.rsplit("# ", 1)[1].strip()


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_readme_example(route, tmp_path):
    project, target = tmp_path / "project", tmp_path / "installed"
    shutil.copytree(ROOT / "src", project / "src")
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(ROOT / name, project)
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if route == "wheel":
        python("-m", "pip", "wheel", *offline, "-w", tmp_path, project)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in ["init -q", "add .", "commit -qm test --no-gpg-sign"]:
            subprocess.run([*git, *command.split()], cwd=project, check=True)
        requirement = f"git+{project.as_uri()}"
    installed = python("-m", "pip", "install", *offline, "-t", target, requirement)
    assert installed.returncode == 0, installed.stdout
    shutil.rmtree(project, ignore_errors=True)
    assert (target / "share/jupyter/labextensions/gdlab/extension.js").is_file()

    script = python_examples("README.md")[0] + (
        "[getattr(datasets, f)() for f in datasets.__all__ if f.startswith('load_')]\n"
        "print(gdlab.__file__)"
    )
    result = python("-c", script, cwd=tmp_path, PYTHONPATH=target, PYTHONUTF8=1)
    assert "converged" in result.stdout, result.stdout
    assert result.stdout.splitlines()[-1].startswith(str(target))

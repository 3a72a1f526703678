"""The notebooks that the site serves, and the Markdown that they are written in."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from gdlab.book.portable.installing import FOLDER, WHEEL, install_cell
from gdlab.book.portable.markdown import NotPortable, PlainMarkdown
from gdlab.book.repository import Addresses, addresses
from gdlab.teaching.platforms.wheel import write_wheel
from tests.site.notebooks import python_without_gdlab

NUMBERS = {"eq": "(2.1)", "prf:ref": "Lemma 8.2"}
plain = PlainMarkdown(
    SimpleNamespace(
        role=lambda name, content: NUMBERS[name],
        link=lambda text, address: f"[{text}](site/{address})",
    )
)


@pytest.mark.parametrize(
    ("myst", "expected"),
    [
        ("By {eq}`a` and\n{prf:ref}`b`.", "By (2.1) and Lemma 8.2."),
        ("(here)=\n## A *title*", "## A *title*"),
        ("$$\na\n= b\n$$ (a)", r"$$a = b \tag{2.1}$$"),
        (":::{note} One\ntwo.\n:::", "> **Note**\n>\n> One two."),
        (
            ":::{prf:lemma} Name\n:label: b\n\n$$\nx\n$$\n:::",
            "> **Lemma 8.2 (Name)**\n>\n> $$x$$",
        ),
        (
            "::::{admonition} Why $a<b$?\n:class: dropdown\n"
            ":::{prf:proof}\nSo.\n:::\n::::",
            "<details>\n<summary>Why $a&lt;b$?</summary><!-- -->\n\n"
            "> **Proof**\n>\n> So.\n\n</details>",
        ),
        (r"From \$5, 2 \* 3", r"From <span>\$</span>5, 2 \* 3"),
        ("[`f`](x.py)", "[`f`](site/x.py)"),
        ("3. a\n   - b\n4. c", "3. a\n   - b\n4. c"),
        ("|a|b|\n|-|-:|\n|`x\\|y`|2|", "| a | b |\n| --- | --: |\n| `x\\|y` | 2 |"),
        ("```text\n{eq}`a`\n```", "```text\n{eq}`a`\n```"),
    ],
)
def test_myst_becomes_plain_markdown(myst, expected):
    assert plain(myst) == expected


def test_what_has_no_plain_form_is_refused():
    with pytest.raises(NotPortable, match="tab-set"):
        plain(":::{tab-set}\n:::")


@pytest.mark.parametrize(
    ("base", "repository", "site"),
    [
        ("", "", ""),
        ("", "https://gitlab.com/me/fork", ""),
        ("", "https://github.com/Me/Fork", "https://me.github.io/Fork/"),
        ("", "https://github.com/me/me.github.io", "https://me.github.io/"),
        ("https://example.edu/a", "https://github.com/me/b", "https://example.edu/a/"),
    ],
)
def test_the_site_s_address(base, repository, site):
    options = {"repository_url": repository}
    config = SimpleNamespace(html_baseurl=base, html_theme_options=options)
    assert addresses(config).site == site


def test_the_first_cell_installs_from_the_site_once_or_says_what_to_do(tmp_path):
    python = python_without_gdlab(tmp_path)
    assert f"Download {WHEEL} from" in python(install_cell(Addresses("", ""))).stderr
    (tmp_path / FOLDER).mkdir()
    wheel = write_wheel(tmp_path / FOLDER)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        cell = install_cell(Addresses(f"http://127.0.0.1:{server.server_port}/", ""))
        assert str(tmp_path) in python(f"{cell}\nimport gdlab; print(gdlab)").stdout
        wheel.unlink()
        assert python(cell).returncode == 0
        server.shutdown()

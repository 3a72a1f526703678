"""Queries that a reader might type, with the site opened from disk."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from gdlab.book.search.passages import passages
from tests.helpers import axe_violations
from tests.site.visiting import scrolls_sideways, visit

# A query, the end of an address that it should find, and the worst place allowed.
QUERIES = [
    ("learning rate", "02-gradient-descent.html#one-weight", 2),
    ("softmax overflow", "#computing-it-without-overflow", 1),
    ("Adam", "#adam-from-the-inside", 3),
    ("L-BFGS", "#curvature-without-the-hessian", 2),
    ("lbfgs", "#curvature-without-the-hessian", 2),
    ("Why does my loss go to NaN?", "#the-loss-is-nan", 1),
    ("regularization", "#a-price-on-large-weights", 2),
    ("normalization", "#normalisation", 1),
    ("minibatch", "#batch-stochastic-and-mini-batch-descent", 2),
    ("backprop", "#backpropagation-layer-by-layer", 2),
    ("Newton's method", "#use-the-curvature", 2),
    ("zero_grad", "#the-gradients-are-never-cleared", 5),
    ("gdlab.minimize", "api.html#gdlab.minimize", 1),
    ("check_gradient", "api.html#gdlab.check_gradient", 2),
    ("Fig. 2.1", "02-gradient-descent.html#one-weight", 1),
    ("figure 2.1", "02-gradient-descent.html#one-weight", 1),
    ("Theorem 8.3", "#without-convexity-level-ground", 1),
    ("(7.3)", "#reverse-mode", 1),
    ("eq. 7.3", "#reverse-mode", 1),
    ("exercise 2.5", "#exercise-lopsided-misses", 1),
    ("κ", "#the-flattest-direction-sets-the-wait", 3),
    ("parabola from its footprints", "#exercise-parabola-from-footprints", 1),
]


def search(page, site, query):
    page.goto(f"{(site / 'search.html').as_uri()}?q={quote(query)}")
    return page.locator("#search-results a").evaluate_all("(a) => a.map((a) => a.href)")


def test_a_query_finds_its_section_near_the_top(page, site):
    missed = {}
    for query, wanted, worst in QUERIES:
        best = search(page, site, query)[:worst]
        if not any(address.endswith(wanted) for address in best):
            missed[query] = best
        assert not scrolls_sideways(page)
    assert missed == {}


def test_the_search_box_leads_to_the_section_itself(page, site):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, site, "chapters/welcome")
    assert [url for url in requests if "search" in url.rsplit("/")[-1]] == []
    page.locator("button.search-button__button:visible").first.click()
    page.locator("dialog[open] input").fill("softmax overflow")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=softmax+overflow")
    first = page.locator("#search-results li").first
    expect(first.locator("mark").first).to_contain_text("overflow")
    assert axe_violations(page) == []
    first.get_by_role("link").click()
    page.wait_for_url("**/06-*")
    page.evaluate("MathJax.startup.promise")
    heading = page.get_by_role("heading", name="Computing it without overflow")
    expect(heading).to_be_in_viewport()


def test_a_result_in_a_folded_aside_opens_it(page, site):
    page.goto(search(page, site, "co-coercivity")[0])
    aside = page.locator(".admonition:target")
    expect(aside).to_contain_text("by way of co-coercivity")
    expect(aside).not_to_contain_class("toggle-hidden")
    expect(aside).to_be_in_viewport()


def test_a_fruitless_query_is_explained_and_stays_text(page, site):
    for query, message in [
        ("", "Type a word"),
        ("why is it", "Type a word"),
        ("<zzyzx>", "Nothing found for “<zzyzx>”"),
        ("constructor zzyzx momentum", "None has “zzyzx”"),
    ]:
        search(page, site, query)
        assert message in page.inner_text("#search-results [role=status]")


@pytest.fixture(scope="module")
def indexed(site):
    script = (site / "searchindex.js").read_text("utf-8")
    return json.loads(script.split("SEARCH_INDEX = ")[1].rstrip(";\n"))["passages"]


def test_no_passage_has_raw_latex_or_comes_from_a_source_page(indexed):
    assert len(indexed) > 500
    for address, _, title, prose, *_ in indexed:
        assert address.startswith("chapters/")
        assert not re.search(r"\\[a-zA-Z(\[]|[_^]\{", title + prose), address


def test_a_page_is_cut_into_its_own_parts_without_answers():
    html = r"""<nav>Menu</nav><article><section id="a"><h1>Top</h1>
        <p>Take <span class="math">\(\alpha_1\)</span>.</p><div class="math">\[x\]</div>
        <section id="b"><h2>Inner</h2><p>Within.</p><pre>code()</pre>
        <div class="exercise" id="c"><p>Task</p><p>Do it.</p><div class="hint">H</div>
        </div><div class="solution">Answer</div></section></section></article>"""
    assert [(p.address, p.title, p.prose, p.code) for p in passages("p", html)] == [
        ("p#c", "Task", "Do it.", ""),
        ("p#b", "Inner", "Within.", "code()"),
        ("p#a", "Top", "Take α₁.", ""),
    ]

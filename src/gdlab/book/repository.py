"""Links to the repository and to Binder or a hub, when the book knows its address."""

import os
import re
from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

URL_VARIABLE = "GDLAB_REPOSITORY_URL"


class Addresses(NamedTuple):
    """Where the book is published. Each is empty if unknown."""

    site: str
    repository: str


def addresses(config: Config) -> Addresses:
    site, repository = config.html_baseurl, config.html_theme_options["repository_url"]
    if not site and repository.startswith("https://github.com/"):
        owner, name = repository.split("/")[-2:]
        host = f"{owner.lower()}.github.io"  # where the workflow publishes
        site = f"https://{host}/{'' if name.lower() == host else name}"
    return Addresses(site and site.rstrip("/") + "/", repository)


def link_repository(app: Sphinx, config: Config) -> None:
    """Point every button at one address, or show none."""
    options = config.html_theme_options
    url = os.environ.get(URL_VARIABLE) or options.get("repository_url") or ""
    url = url.strip().rstrip("/").removesuffix(".git")
    if url and not re.fullmatch(r"https://git(hub|lab)\.com/[\w.-]+/[\w.-]+", url):
        raise ConfigError(
            f"The repository's address must read https://github.com/OWNER/NAME "
            f"(or gitlab.com), not {url!r}"
        )
    options["repository_url"] = url
    options["use_repository_button"] = bool(url)
    if not url:
        if options["launch_buttons"].get("jupyterhub_url"):
            raise ConfigError(
                "jupyterhub_url needs repository.url, to pull the book from"
            )
        options["launch_buttons"] = {}


def use_default_branch(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Drop HEAD from a hub's link: nbgitpuller wants a branch's name, or none."""
    for group in context.get("header_buttons", []):
        for button in group.get("buttons", []):
            if "/git-pull?" in button.get("url", ""):
                button["url"] = button["url"].removesuffix("&branch=HEAD")

"""How much a file's name says of whose it is, where no platform names the sender."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from posixpath import dirname, split

from gdlab.datasets.reading import fold
from gdlab.teaching.examining.findings import Doubt, Reason
from gdlab.teaching.grading.record import Attempt
from gdlab.teaching.handout import Handout

_AGAIN = r"final|late|new|fix(ed)?|revised|updated|corrected|resubmi(ssion|t|tted)"
_ANYBODYS = re.compile(
    r"(home|course)?work|hw|(assignment|exercise|problem|answer|solution|submission)s?"
    rf"|p?set|sheet|lab|week|untitled|notebook|ipynb|my|copy|of|{_AGAIN}|v|\d\d?"
)


def personal_words(name: str, handout: Handout) -> set[str]:
    """Return the words and numbers of a name, less those that anybody might use."""
    words, title = (
        set(re.findall(r"[^\W\d_]+|\d+", fold(text))) for text in (name, handout.title)
    )
    return {word for word in words - title if not _ANYBODYS.fullmatch(word)}


def told_apart(attempts: Iterable[Attempt], handout: Handout) -> set[str]:
    """Return the students whose files have come side by side with a classmate's.

    A name that has only ever come alone may be anybody's, and so may homework2.
    """
    by_folder, by_depth, folders = defaultdict(set), defaultdict(set), defaultdict(set)
    for a in attempts:
        by_folder[a.root, dirname(a.path)].add(a.student)
        by_depth[a.root, a.path.count("/")].add(a.student)
        folders[a.student].add(dirname(a.path).casefold())
    by_name, by_place = (
        {s for students in groups.values() if len(students) > 1 for s in students}
        for groups in (by_folder, by_depth)
    )
    # A folder tells students apart only while it goes with the file, or names it.
    return {s for s in by_name if "/" in s or personal_words(s, handout)} | {
        s
        for s in by_place
        if "/" in s
        or (len(folders[s]) == 1 and folders[s] != {""})
        or s.casefold() in " ".join(folders[s])
    }


def namesakes(attempts: Iterable[Attempt]) -> dict[str, list[str]]:
    """Return for each student the others who may be the same, as chen_v2 is chen."""
    by_base = defaultdict(set)
    for a in (a for a in attempts if a.path):
        base = re.sub(rf"([ _.-]+({_AGAIN}|v\d+)\d*)+$", "", fold(a.student))
        by_base[base].add(a.student)
    return {s: sorted(group - {s}) for group in by_base.values() for s in group}


def doubts_about_owner(
    attempts: Sequence[Attempt],
    counted: Attempt | None,
    handout: Handout,
    is_distinct: bool,
) -> Iterator[Reason]:
    """Yield each sign that one row holds the work of two students."""
    if not is_distinct and len(roots := {a.root for a in attempts if a.path}) > 1:
        yield Reason(
            Doubt.SEVERAL,
            f"its attempts came from {' and '.join(sorted(roots))}. If they are two "
            "students', give each file its student's name, and grade it again",
        )
    if not (handout.roster and counted and not counted.sender):
        return
    earlier = [a.notebook for a in attempts if a.notebook and a.number < counted.number]
    # A friend's copy bears this student's code, and often their id too.
    folder, name = split(counted.notebook)
    chosen = folder if fold(counted.student) in fold(name) else counted.notebook
    known = personal_words(" ".join([counted.student, *earlier]), handout)
    is_at_home = fold(counted.student) in fold(folder)
    if earlier and not is_at_home and personal_words(chosen, handout) - known:
        yield Reason(
            Doubt.SEVERAL,
            f"{counted.notebook} replaces {earlier[-1]}. If it is another student's, "
            "move it to a folder named by their id, and grade it again",
        )

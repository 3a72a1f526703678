"""What a reader does on a page."""

from playwright.sync_api import expect

from gdlab.exercises.catalogue import bank
from gdlab.exercises.key import draw_given, given_code
from gdlab.exercises.source import code_blocks

CHAPTER = "chapters/03-feature-scaling.html"
INDEX = "chapters/exercises.html"
PATIENCE = 120_000  # milliseconds: Python starts slowly on a busy machine


def solution(exercise_id):
    exercise = bank()[exercise_id]
    given = given_code(draw_given(exercise))
    return f"{given}\n\n{code_blocks(exercise.solution)[0]}\n".lstrip()


def first_mistake(exercise):
    return (
        "from gdlab.exercises import catalogue, key\n"
        f"known = key.make_key(catalogue.find({exercise.id!r}))\n"
        f"{exercise.answer} = known.mistakes[0][1]"
    )


def without_python(page):
    """Leave Python loading for ever, for tests that need only the editor."""
    page.context.route("**/python/worker.js", lambda r: r.fulfill(**_EMPTY_SCRIPT))


_EMPTY_SCRIPT = {"body": "", "content_type": "text/javascript"}


class Workspace:
    def __init__(self, page, exercise_id="z-score"):
        self.root = page.locator(f'[data-exercise="{exercise_id}"]')
        self.box = self.root.get_by_role("textbox")
        self.status = self.root.get_by_role("status")
        self.output = self.root.locator(".python-output")

    def button(self, name):
        return self.root.get_by_role("button", name=name)

    def touch(self):
        self.box.focus()
        self.root.locator(".cm-content").wait_for()

    def write(self, code):
        self.touch()
        self.box.fill(code)

    @property
    def code(self):
        return self.box.evaluate(
            "e => e.value ?? [...e.children].map((c) => c.textContent).join('\\n')"
        )

    def verdict(self):
        expect(self.button("Check")).to_be_enabled(timeout=PATIENCE)
        return self.status.inner_text()

    def press(self, name, code=None):
        if code is not None:
            self.write(code)
        self.button(name).click()
        return self.verdict()

"""The `gdlab` command."""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from gdlab.exercises.catalogue import with_private
from gdlab.exercises.source import KINDS, LEVELS
from gdlab.exercises.workbook import write_workbooks


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gdlab", description="Tools for the course Downhill."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, declare, run, summary in [
        ("workbook", _out, _workbook, "write the workbooks, keeping any that exist"),
        ("exercises", _exercises_options, _exercises, "list and filter the exercises"),
        ("handout", _handout_options, _handout, "set exercises as work to hand in"),
        ("grade", _grade_options, _grade, "grade notebooks, running students' code"),
        ("diagnose", _diagnose_options, _diagnose, "say what a training log shows"),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        declare(command)
        command.set_defaults(run=run)

    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (OSError, ValueError) as error:
        print(f"gdlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("gdlab: interrupted; run the same command to go on", file=sys.stderr)
        return 130
    return 0


def _out(command: argparse.ArgumentParser) -> None:
    command.add_argument("--out", type=Path, required=True, metavar="DIR")


def _private(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--private", type=Path, metavar="DIR", help="a folder of your own exercises"
    )


def _workbook(options: argparse.Namespace) -> None:
    for path, written in write_workbooks(options.out).items():
        print(f"wrote {path}" if written else f"kept  {path}, which was already there")


def _exercises_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("words", nargs="*", metavar="WORD", help="in the id, title or statement")
    add("--chapter", type=int, nargs="+", metavar="N")
    add("--kind", choices=KINDS, nargs="+")
    add("--level", type=int, choices=LEVELS, nargs="+")
    add("--marked", choices=["auto", "hand"], help="who gives the mark")
    add("--varied", action="store_true", help="with other numbers for each student")
    _private(command)


def _exercises(options: argparse.Namespace) -> None:
    rows = [["id", "chapter", "kind", "level", "minutes", "marked", "varied", "title"]]
    for e in with_private(options.private).values():
        marked = "auto" if e.answer else "hand"
        text = f"{e.id} {e.title} {e.statement}".lower()
        if (
            all(word.lower() in text for word in options.words)
            and e.chapter_number in (options.chapter or [e.chapter_number])
            and e.kind in (options.kind or KINDS)
            and e.level in (options.level or LEVELS)
            and options.marked in (None, marked)
            and (e.given or not options.varied)
        ):
            facts = [e.chapter_number or "private", e.kind, e.level, e.minutes, marked]
            rows.append([e.id, *map(str, facts), "yes" if e.given else "", e.title])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    print("\n".join(lines) if len(rows) > 1 else "No exercise fits.")


def _handout_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("choices", nargs="+", metavar="ID[=POINTS]")
    _out(command)
    _private(command)
    add("--title", help="the name of --out by default")
    add("--roster", type=Path, metavar="CSV", help="write a notebook for each student")
    add("--id-column", metavar="NAME", help="the roster's column of ids")
    add("--seed", metavar="SECRET", help="any text; the same one repeats the numbers")
    add("--part-marks", action="store_true", help="for answers that are partly right")
    add(
        "--revise",
        type=Path,
        metavar="DIR",
        help="correct this handout or add students, keeping everyone's numbers",
    )


def _handout(options: argparse.Namespace) -> None:
    _require_teach()
    from gdlab.teaching.handout import FILE, read_handout
    from gdlab.teaching.setting.drawing import draw_handout, revise_handout
    from gdlab.teaching.setting.folder import choose, warnings, write_handout
    from gdlab.teaching.setting.roster import read_roster

    if bool(options.roster) != bool(options.id_column):
        raise ValueError("give --roster and --id-column together")
    exercises = choose(options.choices, with_private(options.private))
    roster = read_roster(options.roster, options.id_column) if options.roster else []
    if options.revise:  # its title and its secret stand
        old = read_handout(options.revise / "instructor" / FILE)
        handout = revise_handout(old, exercises, roster, options.part_marks)
    else:
        title, secret = options.title or options.out.resolve().name, options.seed
        handout = draw_handout(title, exercises, roster, secret, options.part_marks)
    write_handout(handout, options.out)
    count = len(handout.copies)
    notebooks = f"{count} notebooks" if count > 1 else "1 notebook"
    print(
        f"Hand out {options.out / 'student'}: {notebooks}, {handout.points:g} points."
    )
    print(f"Keep {options.out / 'instructor'} to yourself: it holds the solutions.")
    if options.revise:
        print(f"It keeps the title and each student's numbers from {options.revise}.")
    for warning in warnings(handout):
        print(warning, file=sys.stderr)


def _grade_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("handout", type=Path, metavar="HANDOUT", help="what gdlab handout wrote")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    _out(command)
    add("--gradebook", type=Path, metavar="CSV", help="a Canvas or Moodle export")
    add("--column", metavar="NAME", help="the assignment in a Canvas export")
    add("--regrade", action="store_true", help="run again what has been run before")
    each = "for each {}; %(default)s by default".format
    add("--time-limit", type=float, default=60, metavar="SECONDS", help=each("cell"))
    add("--memory-limit", type=float, default=2000, metavar="MB", help=each("notebook"))
    jobs = min(4, os.cpu_count() or 1)
    add("--jobs", type=int, default=jobs, metavar="N", help="notebooks run at once")


def _grade(options: argparse.Namespace) -> None:
    _require_teach()
    from gdlab.teaching.examining.grader import Limits
    from gdlab.teaching.grading.batch import grade_class
    from gdlab.teaching.platforms import read_gradebook

    for name in ("time_limit", "memory_limit", "jobs"):
        if not 0 < getattr(options, name) < math.inf:
            raise ValueError(f"--{name.replace('_', '-')} must be a number above 0")
    if options.column and not options.gradebook:
        raise ValueError("--column needs --gradebook")
    notes = grade_class(
        options.handout,
        options.submissions,
        options.out,
        limits=Limits(float(options.time_limit), float(options.memory_limit)),
        jobs=options.jobs,
        regrade=options.regrade,
        gradebook=options.gradebook
        and read_gradebook(options.gradebook, options.column),
    )
    for note in notes:
        print(note, flush=True)


def _diagnose_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, trainer_state.json or list")
    add("--loss", metavar="NAME", help="the column of training losses")
    add("--validation", metavar="NAME", help="the column of validation losses")
    add("--plot", type=Path, metavar="FILE", help="draw the curve, as PNG, SVG or PDF")


def _diagnose(options: argparse.Namespace) -> None:
    from gdlab.datasets.log_files import read_log
    from gdlab.diagnosis.curve import diagnose_log

    log = read_log(options.file, options.loss, options.validation)
    print(diagnose_log(log))
    if options.plot:
        from matplotlib.figure import Figure

        from gdlab import plots

        plots.use_style()
        figure = Figure()
        plots.training_curve(log, ax=figure.subplots())
        figure.savefig(options.plot)


def _require_teach() -> None:
    if not all(map(find_spec, ["ipykernel", "jinja2", "nbclient", "psutil"])):
        raise ValueError(
            "this command needs the teaching tools: in a clone of the book's "
            'repository, run pip install ".[teach]"'
        )

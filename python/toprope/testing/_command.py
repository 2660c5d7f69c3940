"""The options of `toprope test`, and its course."""

import argparse
import ast
import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import _toolkit
from .._definition import Definition, snake_case
from .._errors import CompileError, SetupError
from .._packages import package_for
from ._draw import USUAL_CASES
from ._reference import Reference, read_references
from ._report import Table, account, write_junit
from ._status import SYSTEM_ERROR, UNIMPLEMENTED, USAGE, Stop
from ._trial import Result, Trial, reason_to_skip, types_of
from ._worker import Worker

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Stop(USAGE, f"{message}; see 'toprope test --help'")


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' must have the form NAME=VALUE")
    with contextlib.suppress(ValueError, SyntaxError):
        literal = ast.literal_eval(value)
        return name, tuple(literal) if isinstance(literal, list) else literal
    return name, value


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    description = "Compares an operator project with its Python reference, under the checker."
    parser = _Parser("toprope test", description=description, allow_abbrev=False)
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="an operator project, or a package")
    add("--reference", metavar="FILE", type=Path, help="default: DIR/reference.py")
    add("--op", metavar="TYPE", action="append", default=[], help="only this operator")
    add("--type", metavar="TYPES", action="append", default=[], help="only this row, or those with this type")
    add("--with", metavar="NAME=VALUE", action="append", default=[], type=_assignment, dest="fixed", help="fix a draw")
    add("--cases", metavar="N", type=int, default=USUAL_CASES, help="for each row (default %(default)s)")
    add("--seed", metavar="N", type=int, default=0, help="other values and shapes")
    add("--junit", metavar="FILE", type=Path, help="write the results as JUnit XML")
    add("--no-check", action="store_true", help="run without the checker")
    add("--timeout", metavar="SECONDS", type=float, default=300, help="for one case (default %(default)s)")
    add("--soc", metavar="CHIP", help="the chip (default Ascend910B1)")
    add("--threads", metavar="N", type=int, help="host threads for the cores (default all)")
    add("-D", metavar="MACRO", action="append", default=[], dest="defines", help="define a macro")
    add("-I", metavar="DIR", action="append", default=[], dest="includes", help="search a folder for headers")
    add("--flag", action="append", default=[], dest="flags", help="any other compiler flag, as --flag=-O2")
    options = parser.parse_args(arguments)
    if options.cases < 1 or options.seed < 0 or not 0 < options.timeout <= 1e6:
        parser.error("--cases and --timeout must be positive, and --seed at least 0")
    if options.threads is not None and not 1 <= options.threads <= 1024:
        parser.error("--threads takes 1 to 1024")
    if options.junit and (options.junit.is_dir() or not os.access(options.junit.absolute().parent, os.W_OK)):
        raise Stop(USAGE, f"cannot write {options.junit}")
    options.flags = [f"--flag={flag}" for flag in options.flags]
    options.flags += [f"-D{macro}" for macro in options.defines] + [f"-I{folder}" for folder in options.includes]
    return options


def _command_to_repeat(options: argparse.Namespace) -> list[str]:
    given = {"--reference": options.reference, "--seed": options.seed, "--soc": options.soc}
    words = [word for name, value in given.items() if value for word in (name, str(value))]
    return ["toprope", "test", str(options.folder), *words, *options.flags, *["--no-check"] * options.no_check]


def _choose_machine(options: argparse.Namespace) -> None:
    os.environ["TOPROPE_CHECK"] = "0" if options.no_check else "1"
    if options.threads:
        os.environ["TOPROPE_THREADS"] = str(options.threads)
    if options.soc:
        command = [str(_toolkit.command()), "cc", "--list-chips", f"--npu-soc={options.soc}"]
        if (status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode) != 0:
            raise Stop(status, "")
        os.environ["TOPROPE_SOC"] = options.soc


def _build(options: argparse.Namespace) -> Path:
    try:
        # The checker has each kernel built for it on first use.
        return package_for(options.folder, options.flags, os.environ.get("TOPROPE_SOC"), is_lazy=not options.no_check)
    except CompileError as error:
        raise Stop(error.status, f"{options.folder} does not build:\n{error}") from None
    except (TypeError, ValueError) as error:
        raise Stop(USAGE, str(error)) from None


def _chosen(definitions: list[Definition], options: argparse.Namespace) -> list[tuple[Definition, int]]:
    names = [snake_case(name) for name in options.op]
    for name, given in zip(names, options.op, strict=True):
        if all(one.name != name for one in definitions):
            raise Stop(USAGE, f"there is no operator {given}; there are {', '.join(one.type for one in definitions)}")
    # Combinations that differ only in their formats take the same arrays.
    rows: dict[tuple[str, str, str], tuple[Definition, int]] = {}
    for one in definitions:
        for index in one.combinations if not names or one.name in names else ():
            rows.setdefault((one.type, types_of(one, index), reason_to_skip(one, index)), (one, index))
    chosen = {}
    for wanted in options.type:
        found = {key: row for key, row in rows.items() if key[1] == wanted}
        found = found or {key: row for key, row in rows.items() if wanted in key[1].replace(":", ",").split(",")}
        if not found:
            raise Stop(USAGE, f"no row has {wanted}; there are {' '.join(dict.fromkeys(key[1] for key in rows))}")
        chosen.update(found)
    return list((chosen or rows).values())


def _test(options: argparse.Namespace, results: list[Result]) -> None:
    if not options.folder.is_dir():
        raise Stop(USAGE, f"cannot read '{options.folder}': there is no such folder")
    _choose_machine(options)
    module = read_references((options.reference or options.folder / "reference.py").absolute())
    with contextlib.closing(Worker(_build(options), options.timeout)) as worker:
        rows = _chosen(worker.definitions(), options)
        references = {definition.type: Reference(module, definition) for definition, _ in rows}
        table = Table([(definition.type, types_of(definition, index)) for definition, index in rows])
        for definition, index in rows:
            if reason := reason_to_skip(definition, index):
                results.append(Result(definition.type, types_of(definition, index), skipped=reason))
            else:
                trial = Trial(worker, references[definition.type], definition, index, options.seed)
                results.append(trial.run(options.cases, dict(options.fixed)))
            table.add(results[-1])
    if all(result.skipped for result in results):
        raise Stop(UNIMPLEMENTED, "nothing could be tested")


def _conclude(options: argparse.Namespace, results: list[Result], stop: Stop | None) -> int:
    command = _command_to_repeat(options)
    for warning in {key: text for result in results for key, text in result.warnings.items()}.values():
        print(f"\n{warning}", file=sys.stderr)
    for result in results:
        if result.problem is not None:
            print(f"\n{account(result, command)}", flush=True)
    if options.junit:
        write_junit(options.junit, results, command, None if stop is None else str(stop) or f"status {stop.status}")
    if stop is not None:
        raise stop
    failed, skipped = sum(one.problem is not None for one in results), sum(bool(one.skipped) for one in results)
    print(f"\n{len(results) - failed - skipped} passed, {failed} failed" + f", {skipped} skipped" * bool(skipped))
    return max((result.problem.status for result in results if result.problem), default=0)


def run(arguments: Sequence[str]) -> int:
    try:
        options = _parse(arguments)
        results: list[Result] = []
        try:
            _test(options, results)
        except (Stop, SetupError) as error:
            return _conclude(options, results, error if isinstance(error, Stop) else Stop(SYSTEM_ERROR, str(error)))
        return _conclude(options, results, None)
    except (Stop, OSError) as error:
        if str(error):
            print(f"toprope: error: {error}", file=sys.stderr)
        return error.status if isinstance(error, Stop) else SYSTEM_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED

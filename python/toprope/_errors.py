"""Findings, and the exceptions that carry them."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Finding:
    """The fields are those of `toprope check --report`. `text` is the report as a terminal shows it."""

    kind: str
    severity: str
    file: str
    line: int
    stack: tuple[tuple[str, int], ...]
    message: str
    notes: tuple[Note, ...]
    context: str
    remedy: str
    count: int
    is_fault: bool
    text: str

    def __str__(self) -> str:
        return self.text.rstrip()


class KernelError(RuntimeError):
    """A kernel faulted, or the checker found errors. The fields are the fault's, or else the first error's."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = tuple(findings)
        first = next((finding for finding in findings if finding.is_fault), findings[0])
        self.kind = first.kind
        self.file = first.file
        self.line = first.line
        self.message = first.message
        self.stack = first.stack
        self.notes = first.notes
        self.context = first.context
        self.remedy = first.remedy

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class KernelWarning(UserWarning):
    """A finding that is only a warning."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class CompileError(RuntimeError):
    """A source does not compile. The message is the compiler's, and `status` is the exit status of `toprope cc`."""

    def __init__(self, output: str, status: int) -> None:
        super().__init__(output, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class OperatorError(RuntimeError):
    """An operator refuses a call, as for a type that it does not declare or in its tiling. `status` is aclnn's."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class SetupError(RuntimeError):
    """Something that toprope needs is missing from this system."""


def raise_findings(report: bytes | None) -> None:
    """Takes the runtime's JSON. Warns of the warnings, and raises the errors."""
    if report is None:
        return
    errors = []
    for fields in json.loads(report):
        finding = Finding(
            **{key: fields[key] for key in ("kind", "severity", "file", "line", "message", "context", "remedy")},
            stack=tuple((caller["file"], caller["line"]) for caller in fields["stack"]),
            notes=tuple(Note(note["file"], note["line"], note["message"]) for note in fields["notes"]),
            count=fields["count"],
            is_fault=fields["stopped_program"],
            text=fields["text"],
        )
        if finding.severity == "error":
            errors.append(finding)
        else:
            warnings.warn(KernelWarning(finding), stacklevel=3)
    if errors:
        raise KernelError(errors)

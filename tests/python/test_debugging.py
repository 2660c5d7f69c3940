"""`toprope debug`, `msdebug`, and what `toprope editor` writes for VS Code."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from toprope import _toolkit

SOURCE = Path(__file__).with_name("debugged_950.asc")
CHIP = "--npu-arch=dav-3510"


def line(marker):
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// <- {marker}"))


def run(*words, folder, typed=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(list(map(str, words)), cwd=folder, input=typed or "", text=True, **pipes)


def toprope(*words, folder):
    return run(_toolkit.command(), *words, folder=folder)


def listed(values):
    return "{" + ", ".join(f"{value:g}" for value in values) + "}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("with space")
    if (
        not shutil.which("gdb")
        or "exited normally" not in run("gdb", "-nx", "-batch", "-ex", "run", "true", folder=made).stdout
    ):
        pytest.skip("gdb is missing, or may not trace programs here")
    shutil.copy(SOURCE, made)
    return made


def test_gdb_shows_one_cores_values_and_stops_at_findings(folder):
    commands = ["ascend-core", "print queue", 'print $values(queue, "half")[2]@2', "print own", "continue"]
    commands += ["print lanes", "print mask", "continue"]
    commands += ["print $core()", "print halves", "print brief", "print scratch", "print small", "continue"]
    commands += ["print $core()", "continue"]
    breaks = [f"--break=debugged_950.asc:{line(marker)}" for marker in ("queued", "register")]
    text = toprope(
        "debug",
        CHIP,
        "debugged_950.asc",
        "--batch",
        "--core=1",
        *breaks,
        *(f"--ex={one}" for one in commands),
        folder=folder,
    ).stdout
    inputs = [[core + index / 4 for index in range(16)] for core in range(3)]
    assert re.findall(r"^\$\d+ = (.*)", text, re.MULTILINE) == [
        "TQue, MTE2 to V, 1 queued of depth 1, 2 buffer(s) = "
        '{"UB bytes 0..31 (queued, number 1)", "UB bytes 32..63 (free)"}'.replace('"', ""),
        listed(inputs[1][2:4]),
        f"GlobalTensor<half> with room for 32, from byte 32 of a 96-byte buffer = {listed(inputs[1] + inputs[2])}",
        f"RegTensor<float> of 64 = {listed([2 * value for value in inputs[1][:3]] + [0] * 61)}",
        "MaskReg with lanes 0..2 set, for 4-byte elements",
        "2",
        f"LocalTensor<half> of 16, VECIN, UB bytes 0..31 = {listed(inputs[2])}",
        f"LocalTensor<bfloat16_t> of 16, VECCALC, UB bytes 320..351 = {listed(inputs[2])}",
        "TBuf, UB bytes 64..575",
        "-1.75",
        "-1",
    ], text
    assert "On vector core 1." in text and "exited normally" in text, text
    for marker, kind in [("race", "pipe-race"), ("host", "host-misuse")]:
        assert re.search(rf"\[{kind}\](?s:.*)^#\d+ .* at debugged_950.asc:{line(marker)}$", text, re.MULTILINE), text


def test_the_editors_tasks_work_and_msdebug_starts_their_program(folder):
    assert toprope("editor", CHIP, folder=folder).returncode == 0

    def expanded(name):
        text = (folder / ".vscode" / name).read_text()
        return json.loads(text.replace("${workspaceFolder}", str(folder)).replace("${file}", "debugged_950.asc"))

    tasks = {task["label"]: task for task in expanded("tasks.json")["tasks"]}
    (launch,) = expanded("launch.json")["configurations"]
    build, check = tasks[launch["preLaunchTask"]], tasks["toprope: check"]
    assert run(build["command"], *build["args"], folder=folder).returncode == 0
    typed = f"set stop-at-findings off\nbreak debugged_950.asc:{line('race')} if $core() == 2\nrun\n"
    typed += "print $values(halves)[4]\n"
    text = run(_toolkit.toolkit() / "bin/msdebug", launch["program"], folder=folder, typed=typed).stdout
    assert "$1 = 3\n" in text, text

    text = run(check["command"], *check["args"], "-O0", folder=folder).stdout
    matches = (re.match(check["problemMatcher"]["pattern"]["regexp"], one) for one in text.splitlines())
    problems = [(match[1], int(match[2]), match[4]) for match in matches if match]
    assert problems == [("debugged_950.asc", line(marker), "error") for marker in ("race", "host")], text


OWN = {
    "tasks.json": '\ufeff// mine\r\n{\r\n\t"tasks": [\r\n\t\t{"label": "a // b, ]", '
    '"group": {"kind": "build", "isDefault": true},}, // last\r\n\t], /* 注释 */\r\n}\r\n',
    "launch.json": '{"configurations": [{"name": "mine\\""} // no comma\n]}',
    "settings.json": "// only a comment",
}


def plain(text):
    kept = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/|\ufeff', r"\1", text)
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])', r"\1", kept))


def test_the_users_own_settings_stay_as_they_are(tmp_path):
    (own := tmp_path / ".vscode").mkdir()
    for name, text in OWN.items():
        (own / name).write_bytes(text.encode())

    def edit(*flags):
        outcome = toprope("editor", *flags, folder=tmp_path)
        assert outcome.returncode == 0, outcome.stdout
        return {name: (own / name).read_bytes().decode() for name in OWN}

    first = edit("-DTILE=1")
    for name, text in first.items():
        letters = iter(text)
        assert all(letter in letters for letter in OWN[name] if not letter.isspace()), text
    assert "\n" not in first["tasks.json"].replace("\r\n", "")
    tasks = plain(first["tasks.json"])["tasks"]
    assert [task["label"] for task in tasks[:3]] == ["a // b, ]", "toprope: run", "toprope: check"]
    assert tasks[2]["group"]["isDefault"] is False
    assert [one["name"] for one in plain(first["launch.json"])["configurations"]] == ['mine"', "toprope: debug"]
    assert plain(first["settings.json"]) == {"files.associations": {"*.asc": "cpp"}}
    assert edit("-DTILE=1") == first

    (own / "tasks.json").write_bytes(first["tasks.json"].replace('"run",', '"run", "--seed=3",').encode())
    _, changed, renewed, _ = plain(edit("-DTILE=2")["tasks.json"])["tasks"]
    assert changed["args"][:3] == ["run", "--seed=3", "-DTILE=1"] and renewed["args"][1] == "-DTILE=2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"tasks": [}', "line 2"),
        ('{"tasks": 3}', "not a list"),
        ("[]", "no object"),
        ("[" * 99, "nests"),
        ("{\n,}", "line 2"),
    ],
)
def test_settings_that_cannot_be_read_are_left_alone(tmp_path, text, cause):
    (own := tmp_path / ".vscode").mkdir()
    (own / "tasks.json").write_text(text)
    outcome = toprope("editor", folder=tmp_path)
    assert outcome.returncode == 64 and re.search(f"tasks.json: .*{cause}", outcome.stdout), outcome.stdout
    assert [file.read_text() for file in own.iterdir()] == [text]

"""What a package holds, and the files around it as users save them."""

import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
from sample_project import HOST, Project, caller, command

import toprope
from toprope import _toolkit

GBK = os.fsdecode("副本".encode("gbk"))
CALL = """import numpy, sys, toprope
print(toprope.load(sys.argv[1]).probe(numpy.zeros(2, "int32"), key=int(sys.argv[2]))[0])"""


def test_it_holds_no_path_of_its_authors_and_reports_still_name_lines(tmp_path):
    home = tmp_path / "authors_home"
    project = Project(home / "work/project")
    project.write("../common/near.h", "constexpr int kNear = 20;\n")
    project.write("../../far/far.h", "constexpr int far() { return 300 + !__FILE__; }\n")
    project.append("op_host/probe.cpp", '#include "far.h"\nconst char* where = __FILE__;\n')
    body = "value = kNear + far();\nif (TILING_KEY_IS(1)) value += 1;\nif (TILING_KEY_IS(2)) AscendC::Trap();  // here"
    project.set_kernel(body, '#include "kernel_operator.h"\n#include "../../common/near.h"\n#include "far.h"')
    cache = {"TOPROPE_CACHE": str(home / "cache"), "TOPROPE_PYTHON": sys.executable}
    out = tmp_path / "out"
    flags = ["-I", home / "far", "-I", home / "none", "-I", _toolkit.toolkit() / "include/graph", "--host-flag=-g"]
    assert project.build("--out", out, "--libraries", out / "libraries", *flags, **cache).returncode == 0

    contents = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    (installer,) = out.glob("*.run")
    contents["archive"] = gzip.decompress(contents[installer].split(b"\nexit 0\n", 1)[1])
    for name, data in contents.items():
        for path in (tmp_path, home.name, _toolkit.toolkit()):
            assert os.fsencode(path) not in data, name

    (tmp_path / "call.py").write_text(CALL)
    package = out / "vendors/customize"

    def call(how, key):
        return command(how, "call.py", "--", package, str(key), folder=tmp_path, **cache)

    report = call("run", 2).stderr
    assert "authors_home/work/project/op_kernel/probe.cpp:12: error" in report and "// here" in report
    shutil.rmtree(home / "work")
    report = call("run", 2).stderr
    assert "/op_kernel/probe.cpp:12: error" in report and "// here" in report
    shutil.rmtree(home / "far")
    assert call("check", 1).stdout == "321\n"


def test_names_that_are_not_utf8(tmp_path):
    project = Project(tmp_path / GBK)
    project.write(f"op_kernel/{GBK}.h", "#define FROM_HEADER 5\n")
    project.set_kernel("value = FROM_HEADER;", f'#include "{GBK}.h"')
    assert project.load()() == project.load("--lazy")() == 5

    result = project.build(f"-DNAME={GBK}")
    assert result.returncode == 64 and f"'-DNAME={GBK}' is not UTF-8" in result.stderr
    project.write("op_host/probe.cpp", HOST.replace('"key"', f'"{GBK}"'))
    result = project.build()
    assert (
        result.returncode == 65 and "the definition of Probe has a name or a value that is not UTF-8" in result.stderr
    )


ONE = "{ScalarType::INT32, 1}"


@pytest.mark.parametrize(
    ("right", "wrong", "text"),
    [
        ('"key"', '"lambda"', "'lambda' is a keyword of Python"),
        ("INT16})", "INT16}).DataTypeList({ge::DT_INT32})", "'x' has both DataType and DataTypeList"),
        ("INT16})", "INT16}).Format({ge::FORMAT_ND}).FormatList({ge::FORMAT_ND})", "has both Format and FormatList"),
        ("INT16})", "INT16}).DataTypeForBinQuery({ge::DT_INT32})", "lists 2 types, and its DataTypeForBinQuery 1"),
        ('Follow("x");', 'Follow("x"); Output("z").Follow("y");', "'z' follows \"y\", which is not an earlier input"),
        (
            'Follow("x")',
            f"DataType({{ge::DT_INT32, ge::DT_INT16}}).InitValue({{{ONE}, {ONE}, {ONE}}})",
            "'y' lists 2 types, and its InitValue 3 values",
        ),
        (
            'Follow("x")',
            f"DataType({{ge::DT_INT32, ge::DT_INT32}}).InitValue({{{ONE}, {{ScalarType::INT32, 2}}}})",
            "'y' has one type as entries 1 and 2, and its InitValue differs there",
        ),
    ],
)
def test_a_definition_that_the_reference_forbids_is_refused(tmp_path, right, wrong, text):
    project = Project(tmp_path)
    project.write("op_host/probe.cpp", HOST.replace(right, wrong))
    result = project.build("--lazy")
    assert result.returncode == 65 and text in result.stderr, result.stderr


def test_a_manifest_that_lacks_a_field_is_damaged(tmp_path):
    assert Project(tmp_path).build("--lazy").returncode == 0
    file = tmp_path / "build_out/vendors/customize/toprope-package.json"
    manifest = json.loads(file.read_text())
    del manifest["operators"]["Probe"]["recipe"]["flags"]
    file.write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match=r"toprope-package\.json is damaged"):
        caller(toprope.load(file.parent))()


def test_config_ini_as_it_is_saved(tmp_path, python):
    opp = tmp_path / "opp"
    assert Project(tmp_path / "project").build("--lazy", "--vendor", "acme", "--install", opp).returncode == 0
    (installer,) = (tmp_path / "project/build_out").glob("*.run")
    config = opp / "vendors/config.ini"
    script = """from ctypes import c_char_p
from toprope import _runtime
print(_runtime.function("topropeDescribeOperator", c_char_p, c_char_p)(b"Probe") or _runtime.recent_error())"""
    for text in [
        "\ufeffload_priority=acme,other\r\n",
        "# load_priority=none\r  Load_Priority = other; acme  # newest\r",
        'load_priority: "other"\uff0c"acme",',
    ]:
        config.write_bytes(text.encode())
        assert '"type":"Probe"' in python(script, ASCEND_OPP_PATH=str(opp)).stdout
        subprocess.run(["bash", opp / "vendors/acme/scripts/uninstall.sh"], check=True)
        assert config.read_text().splitlines()[0] == "load_priority=other"
        config.write_bytes(text.encode())
        subprocess.run([installer, f"--install-path={opp}"], check=True)
        assert [line for line in config.read_text().splitlines() if line[0] != "#"] == ["load_priority=acme,other"]

    config.write_bytes(saved := "load_priority=acme\n".encode("utf-16"))
    assert "config.ini is UTF-16" in python(script, ASCEND_OPP_PATH=str(opp)).stdout
    result = subprocess.run([installer, f"--install-path={opp}"], capture_output=True, text=True)
    assert "config.ini is UTF-16" in result.stderr and config.read_bytes() == saved

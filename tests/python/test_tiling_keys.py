"""The preprocessor, and no search of the source, says which keys and types a kernel has and where it is."""

import json

import numpy as np
import pytest
from sample_project import Project, caller

import toprope


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def assert_refuses(call, key):
    with pytest.raises(toprope.OperatorError, match=f"no kernel for the tiling key {key}"):
        call(key)


@pytest.mark.parametrize(
    "test",
    [
        '#if TILING_KEY_VAR == 1  // the "fast" path',
        "#define JOIN(a, b) a##b\n#if JOIN(TILING_KEY, _VAR) == 1",
        "#if defined(TILING_KEY_VAR) && TILING_\\\nKEY_VAR == 1",
    ],
)
def test_a_key_in_a_directive(project, test):
    project.set_kernel(f"{test}\nvalue = 10;\n#else\nvalue = 20;\n#endif")
    call = project.load()
    assert (call(1), call(2)) == (10, 20)


@pytest.mark.parametrize(
    "body",
    [
        "if (TILING_KEY_IS(1)) value = 10; else if (TILING_KEY_IS(1 + 1UL)) value = 20;",
        "constexpr int kOne = 1; if (TILING_KEY_IS(kOne)) value = 10; if (TILING_KEY_LIST(7, 2)) value = 20;",
        "enum { kOne = 1 }; if constexpr (\nTILING_KEY_IS(kOne)) value = 10;"
        "else if constexpr (\nTILING_KEY_IS(2)) value = 20;",
        "TILING_KEY_IS(1); TILING_KEY_IS(2); value = 10 * TILING_KEY_VAR;",
        "#if TILING_KEY_IS(1)\nvalue = 10;\n#elif TILING_KEY_IS(2)\nvalue = 20;\n#endif",
    ],
)
def test_only_named_keys_run(project, body):
    project.set_kernel(
        body, '// TILING_KEY_IS(3)\n#if 0\nTILING_KEY_IS(3)\n#endif\nconst char* kText = "TILING_KEY_IS(3)";'
    )
    call = project.load()
    assert (call(1), call(2)) == (10, 20)
    assert_refuses(call, 3)


def test_the_option_that_chooses_keys(project):
    project.set_kernel("if (TILING_KEY_IS(1)) value = 10; if (TILING_KEY_IS(2)) value = 20;")
    call = project.load("--kernel-flag", "Probe=--tiling_key=2")
    assert call(2) == 20
    assert_refuses(call, 1)


def test_a_comment_does_not_keep_a_kernel_from_being_built(project):
    project.set_kernel("if (TILING_KEY_IS(1)) value = 10;  // TILING_KEY_VAR, constexpr, DTYPE_X")
    assert project.build().returncode == 0
    package = project.folder / "build_out/vendors/customize"
    assert len(list((package / "op_impl/kernel").iterdir())) == 1
    assert caller(toprope.load(package))(1) == 10


def test_a_package_of_the_first_release_is_read_afresh(project):
    """That release kept sources under their absolute paths, and its manifest has what a search of them gave."""
    project.set_kernel('TILING_KEY_IS(1);\n#if TILING_KEY_VAR == 1 // "one"\nvalue = sizeof(DTYPE_X);\n#endif')
    assert project.build().returncode == 0
    package = project.folder / "build_out/vendors/customize"
    manifest = json.loads((package / "toprope-package.json").read_text())
    del manifest["aliases"]
    manifest["operators"]["Probe"].update(is_built_by_key=False, uses_types=False, kernels=["older.so"] * 2)
    (package / "toprope-package.json").write_text(json.dumps(manifest))
    call = caller(toprope.load(package))
    assert (call(1), call(1, np.int16)) == (4, 2)
    assert_refuses(call, 3)


def test_a_type_that_only_macros_name(project):
    project.set_kernel("value = sizeof(JOIN(DTY, PE_X));", "#define JOIN(a, b) a##b")
    call = project.load()
    assert (call(), call(dtype=np.int16)) == (4, 2)
    project.set_kernel("#if CHOSEN == DT_INT16\nvalue = 16;\n#endif")
    call = project.load("--kernel-flag", "ALL@ascend910b=-DCHOSEN=ORIG_DTYPE_X")
    assert (call(), call(dtype=np.int16)) == (0, 16)


def test_the_file_that_really_has_the_kernel(project):
    kernel = project.folder / "op_kernel/probe.cpp"
    text = kernel.read_text()
    kernel.unlink()
    project.write("op_kernel/a.cpp", f"// void probe(GM_ADDR x)\n#if 0\n{text}#endif\n")
    project.write("op_kernel/longer.cpp", "#define VALUE 7\n#define NAME probe\n" + text.replace("probe(", "NAME("))
    assert project.load()() == 7

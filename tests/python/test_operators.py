import shutil
import subprocess

import numpy as np
import pytest
from conftest import PROJECT

import toprope
from toprope import _toolkit

X = np.arange(-3, 9, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_outputs_come_from_inference(operators, dtype):
    x = X.astype(dtype)
    y = operators.affine(x, factor=2)
    assert y.dtype == dtype and np.array_equal(y, 2 * x)
    assert np.array_equal(operators["Affine"](x.T, bias=x.T, factor=0.5, negates=True), x.T / 2)
    assert operators.affine(x[:0], factor=1).shape == (0, 4)


def test_a_given_output_is_filled_even_if_it_is_strided(operators):
    whole = np.zeros((3, 8), np.float32)
    out = whole[:, ::2]
    assert operators.affine(X, factor=3, out=out) is out
    assert np.array_equal(whole[:, ::2], 3 * X) and not whole[:, 1::2].any()


def test_an_input_is_updated_in_place_by_a_plain_number(operators):
    total = np.arange(5, dtype=np.int32)
    assert operators.accumulate(total, 2, factors=(3, 5)) is total
    assert total.tolist() == [30, 31, 32, 33, 34]
    with pytest.raises(ValueError, match="does not fit int32"):
        operators.accumulate(total, 2.5)


def test_lists_and_a_computed_shape(operators):
    positive, negated = operators.sift([X, X + 1], out=(None, 2))
    assert positive.tolist() == list(range(1, 9)) and np.array_equal(negated, [-X, -X - 1])


@pytest.mark.parametrize(
    ("inputs", "named", "kind", "text"),
    [
        ((X,), {}, TypeError, "needs factor"),
        ((X, X, 2), {}, TypeError, "takes 2 input"),
        ((X,), {"factor": 1, "x": X}, TypeError, "two values for x"),
        ((X,), {"factor": 1, "scale": 1}, TypeError, "no parameter scale"),
        ((X,), {"factor": "big"}, TypeError, "of the kind Float"),
        (("text",), {"factor": 1}, TypeError, "not str"),
        ((X.astype(">f4"),), {"factor": 1}, TypeError, "elements of >f4"),
        ((X,), {"factor": 1, "out": np.broadcast_to(X, (3, 4))}, ValueError, "read-only"),
        ((X.astype(np.int8),), {"factor": 1}, toprope.OperatorError, r"does not take \(x: DT_INT8"),
        ((X,), {"factor": 1, "mode": "odd"}, toprope.OperatorError, r"no such mode \(operators.cpp"),
    ],
)
def test_a_wrong_call_is_refused(operators, inputs, named, kind, text):
    with pytest.raises(kind, match=text):
        operators.affine(*inputs, **named)


def test_a_finding_names_the_line_and_the_interpreter_goes_on(operators):
    operators.affine(X, factor=1)  # so that the build without checks is loaded first
    with toprope.checking(), pytest.raises(toprope.KernelError) as caught:
        operators.affine(X, factor=1, mode="overrun")
    source = PROJECT / "op_kernel/operators.asc"
    assert caught.value.kind == "out-of-bounds" and caught.value.file.endswith("project/op_kernel/operators.asc")
    assert "// load" in source.read_text().splitlines()[caught.value.line - 1]
    with toprope.counting() as counts:
        assert np.array_equal(operators.affine(X, factor=1), X)
    assert counts.kernels == {"affine": 1}


def test_two_packages_with_one_operator_stay_apart(operators, tmp_path):
    before = sorted(PROJECT.rglob("*"))
    command = [_toolkit.command(), "build", PROJECT, "--package", tmp_path / "p", "--lazy", "-DOFFSET=7"]
    subprocess.run(command, check=True)
    other = toprope.load(tmp_path / "p")
    for _ in range(2):
        assert np.array_equal(other.affine(X, factor=1), X + 7) and np.array_equal(operators.affine(X, factor=1), X)
    assert sorted(PROJECT.rglob("*")) == before and list(other) == ["accumulate", "affine", "sift"]


def test_a_folder_that_cannot_be_loaded(tmp_path):
    with pytest.raises(ValueError, match="not an operator project"):
        toprope.load(tmp_path)
    for folder in ("op_host", "op_kernel"):
        (tmp_path / folder).mkdir()
    (tmp_path / "op_host/broken.cpp").write_text("oops")
    with pytest.raises(toprope.CompileError, match=r"broken\.cpp:1"):
        toprope.load(tmp_path)
    (tmp_path / "toprope-package.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="format version 99"):
        toprope.load(tmp_path)


def test_packages_installed_from_a_wheel_outlive_an_upgrade(tmp_path, monkeypatch):
    """Lays a small wheel out twice, as two releases would."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(_toolkit, "explain_missing", lambda _: None)
    monkeypatch.delenv("TOPROPE_OPP_PATH", raising=False)
    wheel = tmp_path / "wheel/_prefix"
    (wheel / "lib/toprope/include").mkdir(parents=True)
    (wheel / "lib/toprope/include/kernel_operator.h").touch()
    (wheel / "bin").mkdir()
    shutil.copy(_toolkit.command(), wheel / "bin")
    (wheel / "links.tsv").touch()
    for release in ("old", "new"):
        _toolkit._lay_out(wheel.parent, _toolkit._lasting_vendors(), tmp_path / release)
    (tmp_path / "old/lib/toprope/opp/vendors/mine").mkdir()
    assert (tmp_path / "new/lib/toprope/opp/vendors/mine").is_dir()
    exports = subprocess.run([tmp_path / "new/bin/toprope", "env"], capture_output=True, text=True).stdout
    assert f"ASCEND_OPP_PATH={tmp_path}/data/toprope/opp\n" in exports.replace("'", "")

import pickle
import runpy
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import toprope

TILING = {
    "mode": 1,
    "range": {"begin": 2, "end": 70000},
    "scale": 0.5,
    "offsets": [[1, 2], [-3, 4]],
    "spare": [{"begin": 0, "end": 0}, {"begin": 0, "end": 9}],
    "bias": 1.5,
}


def floats(count):
    return np.arange(count, dtype=np.float32)


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/add.py"))
    assert capsys.readouterr().out == "add: PASS\n"


def test_arrays_come_back_and_may_overlap(kernels):
    x, y = floats(256), floats(256)
    kernels.twice[4](x, y=y)
    assert np.array_equal(y, 2 * floats(256)) and np.array_equal(x, floats(256))
    kernels.twice[4](x, x)
    assert np.array_equal(x, y)
    chain = np.array([7, 0, 0, 0], np.int32)
    kernels.gather[1](chain[:3], chain[1:], 3)
    assert chain.tolist() == [7] * 4


def test_scalars(kernels):
    out = floats(4)
    kernels.scalars[1](out, np.int64(-128), 0.1, 0.1, True)
    assert out.tolist() == [-128, float(np.float16(0.1)), float(ml_dtypes.bfloat16(0.1)), 1]


def test_structures(kernels):
    first, second = floats(7), floats(7)
    kernels.by_value[1](0, TILING, first)
    kernels.by_address[1](TILING, second)
    assert first.tolist() == second.tolist() == [1, 2, 70000, 0.5, -3, 9, 1.5]


def test_templates_and_overloads(kernels):
    x = floats(8).astype(ml_dtypes.bfloat16)
    y = np.zeros_like(x)
    kernels["outer::inner::gather"].of(ml_dtypes.bfloat16, 2)[1](x, y, 4)
    assert y.astype(int).tolist() == [0, 2, 4, 6, 0, 0, 0, 0]
    for dtype, expected in [(np.float32, 1), (np.int32, 2)]:
        out = np.zeros(1, dtype)
        kernels.mark[1](out)
        assert out[0] == expected


@pytest.mark.parametrize(
    ("name", "arguments", "error", "text"),
    [
        ("racy", [], TypeError, r"racy\(float\* data\) takes 1 argument\(s\), not 0"),
        ("racy", [np.zeros(64)], TypeError, "argument 1 of racy.*expected elements of float32, and got float64"),
        ("racy", [np.zeros(64, ">f4")], TypeError, "got >f4"),
        ("racy", [[1.0]], TypeError, "got list"),
        ("racy", [floats(128)[::2]], ValueError, "not contiguous"),
        ("scalars", [floats(4), 128, 0, 0, 0], ValueError, r"\(int8_t small\): 128 does not fit int8"),
        ("scalars", [floats(4), 1.0, 0, 0, 0], TypeError, "expected int8, and got float"),
        ("by_value", [0, {**TILING, "range": {"end": 1}}, floats(7)], TypeError, "range.begin is missing"),
        ("by_value", [0, {**TILING, "scal": 1}, floats(7)], TypeError, "no member scal"),
        ("by_value", [0, b"short", floats(7)], ValueError, "has 72 bytes, not 5"),
        ("racy", [np.frombuffer(bytes(256), np.float32)], toprope.KernelError, "argument 1, which is read-only"),
    ],
)
def test_wrong_arguments(kernels, name, arguments, error, text):
    with pytest.raises(error, match=text):
        kernels[name][1](*arguments)


def test_wrong_launches(kernels):
    with pytest.raises(TypeError, match="how many blocks"):
        kernels.racy(floats(64))
    with pytest.raises(toprope.KernelError, match="number of blocks is 0"):
        kernels.racy[0](floats(64))
    with pytest.raises(toprope.KernelError, match="number of blocks is 0"):
        kernels.racy[(0,)](floats(64))
    with pytest.raises(TypeError, match=r"racy takes \[blocks\] or .* not \[8, 1, 1\]"):
        kernels.racy[8, 1, 1]
    with pytest.raises(AttributeError, match="no kernel named absent; it has by_value"):
        kernels.absent  # noqa: B018


@pytest.mark.parametrize("checks", [False, True])
def test_the_interpreter_survives_faults(kernels, line_of, checks):
    with toprope.checking(checks):
        for _ in range(3):
            y = np.zeros(17 * 64, np.float32)
            with warnings.catch_warnings(), pytest.raises(toprope.KernelError) as caught:
                warnings.simplefilter("ignore", toprope.KernelWarning)  # of the blocks that stay within the page
                kernels.twice[17](floats(64), y)
            error = pickle.loads(pickle.dumps(caught.value))
            assert (error.kind, error.line) == ("out-of-bounds", line_of("// out of bounds"))
            assert error.file.endswith("kernels.asc") and "core 1" in error.context and not y.any()
            with pytest.raises(toprope.KernelError, match="deadlock"):
                kernels.hang[2]()
            with pytest.raises(toprope.KernelError, match="a pointer reaches"):
                kernels.divide[1](None, 1)
            kernels.twice[2](floats(128), y)
            assert np.array_equal(y[:128], 2 * floats(128))


def test_faults_leak_no_mappings(kernels):
    def mappings_after(faults):
        for _ in range(faults):
            with pytest.raises(toprope.KernelError):
                kernels.divide[1](None, 1)
        return len(Path("/proc/self/maps").read_text().splitlines())

    before = mappings_after(2)
    assert mappings_after(50) < before + 50


def test_the_checker_is_switched_from_python(kernels, line_of):
    kernels.racy[1](floats(64))
    for _ in range(2):
        with toprope.checking(), pytest.raises(toprope.KernelError) as caught:
            kernels.racy[1](floats(64))
        assert (caught.value.kind, caught.value.line) == ("pipe-race", line_of("second access"))
        assert caught.value.notes[0].line == line_of("first access") and "V_MTE3" in caught.value.remedy
    assert not toprope.is_checking()


def test_each_thread_gets_its_own_findings(kernels):
    def fails(is_faulty):
        try:
            kernels.divide[1](None, 1) if is_faulty else kernels.twice[2](floats(128), floats(128))
        except toprope.KernelError:
            return True
        return False

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fails, [True, False] * 20)) == [True, False] * 20


def test_a_string_follows_its_headers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = '#include "value.h"\n__global__ __vector__ void index(__gm__ int* out) { *out = kValue * SCALE; }'
    out = np.zeros(1, np.int32)
    for value in (3, 4):
        Path("value.h").write_text(f"constexpr int kValue = {value};")
        toprope.compile(source, flags=["-DSCALE=10"]).index[1](out)
        assert out[0] == 10 * value
    with pytest.raises(toprope.CompileError, match=r"source.asc:2:.*SCALE"):
        toprope.compile(source)

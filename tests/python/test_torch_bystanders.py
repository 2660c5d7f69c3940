"""What toprope changes for a program that does not use the device: nothing."""

import importlib.util
import subprocess
import sys

import pytest

if importlib.util.find_spec("torch") is None:
    pytest.skip("PyTorch is not installed", allow_module_level=True)

# The ways in which libraries decide whether to use the device.
LIBRARY = """
import importlib.util, torch

def look():
    try:
        import torch_npu
    except ImportError:
        torch_npu = None
    found = importlib.util.find_spec("torch_npu") is not None
    return [torch_npu is not None, found, hasattr(torch, "npu") and torch.npu.is_available()]
"""

ON_THE_CPU = """if True:
    import torch, torch.distributed, torch.utils.benchmark, library
    x = torch.arange(4.0, requires_grad=True)
    torch.manual_seed(0)
    print(library.look(), torch.accelerator.is_available(), torch.accelerator.device_count())
    print(torch.accelerator.current_accelerator(), torch.get_device_module().__name__, x.is_pinned())
    for workers in (0, 1):
        loader = torch.utils.data.DataLoader(x.detach(), pin_memory=True, num_workers=workers)
        print([batch.is_pinned() for batch in loader])
    print(torch.nn.DataParallel(torch.nn.Linear(4, 1))(x), torch.utils.benchmark.timer() > 0)
    torch.distributed.init_process_group(store=torch.distributed.HashStore(), rank=0, world_size=1)
    torch.distributed.barrier()
    print(torch.distributed.get_backend_config(), torch.autograd.is_multithreading_enabled())
    print(torch.profiler.supported_activities())
    print("libtoprope" in open("/proc/self/maps").read())"""


@pytest.fixture
def installed(tmp_path):
    """Installs modules, and gives the line that puts them on the path."""

    def install(**modules):
        (folder := tmp_path / "site-packages").mkdir()
        for name, text in modules.items():
            (folder / f"{name}.py").write_text(text)
        return f"import sys; sys.path.append({str(folder)!r})\n"

    return install


def test_a_program_on_the_cpu_runs_as_without_toprope(python, installed):
    script = installed(library=LIBRARY) + ON_THE_CPU
    loopback = {"GLOO_SOCKET_IFNAME": "lo"}
    without = python(script, PYTHONPATH="", TORCH_DEVICE_BACKEND_AUTOLOAD="0", **loopback)
    with_it = python(script, **loopback)
    assert without.returncode == 0 and without.stdout.startswith("[False, False, False] False 0"), without.stderr
    assert with_it.stdout == without.stdout, with_it.stderr


@pytest.mark.parametrize("choice", ["import torch_npu", "torch.ones(1, device='npu')"])
def test_libraries_find_the_device_once_the_program_has_chosen_it(python, installed, choice):
    result = python(
        installed(library=LIBRARY)
        + f"import torch, library; torch.get_device_module(); {choice}\n"
        + "print(library.look(), torch.accelerator.current_accelerator(), torch.get_device_module() is torch.npu)"
    )
    assert result.stdout == "[True, True, True] npu True\n", result.stderr


@pytest.mark.parametrize(
    ("library", "is_offered"),
    [
        ("import acl", True),
        ("import inner", True),
        ("try:\n import acl\nexcept ImportError:\n raise SystemExit('it is needed')", True),
        ("try:\n import acl\nexcept KeyError:\n pass", True),
        ("try:\n import acl.rt\nexcept (OSError, ImportError):\n pass", False),
        ("try:\n import inner\nexcept Exception:\n pass", False),
        ("import importlib\ntry:\n importlib.import_module('acl')\nexcept:\n pass", False),
        ("import importlib.util\nhas = lambda name: importlib.util.find_spec(name)\nif has('acl'): import acl", False),
    ],
)
def test_a_library_gets_a_module_only_if_it_needs_it(python, installed, library, is_offered):
    result = python(installed(library=library, inner="import acl") + "import library; print('acl' in sys.modules)")
    assert result.stdout == f"{is_offered}\n", result.stderr


@pytest.mark.parametrize(
    "script",
    [
        "import importlib.util; assert importlib.util.find_spec('acl')",
        "try:\n import acl\nexcept ImportError:\n raise SystemExit(1)",
        "import pytest; pytest.importorskip('acl')",
    ],
)
def test_the_program_itself_always_finds_a_module(python, script):
    result = python(script)
    assert result.returncode == 0, result.stderr


def test_a_checkpoint_from_the_device_loads_with_bare_torch(python, tmp_path):
    torch = pytest.importorskip("torch")
    torch.save(torch.ones(2, device="npu"), tmp_path / "saved.pt")
    result = python(f"import torch; print(torch.load('{tmp_path}/saved.pt'))")
    assert result.stdout == "tensor([1., 1.], device='npu:0')\n", result.stderr


def test_pip_lists_no_package_that_it_cannot_install():
    pytest.importorskip("pip")
    frozen = subprocess.run([sys.executable, "-m", "pip", "freeze"], capture_output=True, text=True, check=True).stdout
    assert "pytest" in frozen and "toolkit" not in frozen

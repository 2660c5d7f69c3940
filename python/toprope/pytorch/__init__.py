"""PyTorch's `npu` device. Naming it is cheap; the back end is built and loaded when the device is first used."""

import importlib.metadata
import importlib.util
import os
import sys

_UNCLAIMED = "privateuseone"


def register() -> None:
    """Makes `npu` a device type, with torch.npu and Tensor.npu()."""
    import torch

    if getattr(getattr(torch, "npu", None), "__name__", "") == f"{__name__}.npu":
        return
    claimed_by = torch._C._get_privateuse1_backend_name()
    if claimed_by != _UNCLAIMED:
        raise ImportError(f"PyTorch has room for one device from outside, and '{claimed_by}' has taken it")
    from . import npu

    torch.utils.rename_privateuse1_backend("npu")
    torch._register_device_module("npu", npu)
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)


def _has_rival() -> bool:
    """Whether another package may want PyTorch's one place for a device."""
    if any(entry.name != "toprope" for entry in importlib.metadata.entry_points(group="torch.backends")):
        return True
    module = sys.modules.get("torch_npu")
    spec = module.__spec__ if module else importlib.util.find_spec("torch_npu")
    ours = os.path.join("toprope", "provided", "torch_npu", "__init__.py")
    return spec is not None and not (spec.origin or "").endswith(ours)


def autoload() -> None:
    """The `torch.backends` entry point, which runs at the end of `import torch`."""
    import torch

    if torch._C._get_privateuse1_backend_name() != _UNCLAIMED or _has_rival():
        return
    # The device would displace a real accelerator as PyTorch's default one, which only `import torch_npu` may do.
    if torch._C._get_accelerator().type != "cpu" and torch.get_device_module().is_available():
        return
    register()

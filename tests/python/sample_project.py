"""A project of one operator that compiles quickly. Its kernel writes VALUE, plus the host code's OFFSET."""

import os
import subprocess
from pathlib import Path

import numpy as np

import toprope
from toprope import _toolkit

HOST = """#include "register/op_def_registry.h"
#ifndef OFFSET
#define OFFSET 0
#endif
extern "C" int helper();
static ge::graphStatus tile(gert::TilingContext* context) {
    *context->GetTilingData<int>() = OFFSET;
    context->SetTilingKey(*context->GetAttrs()->GetInt(0));
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
namespace ops {
struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT16});
        Output("y").ParamType(REQUIRED).Follow("x");
        Attr("key").AttrType(OPTIONAL).Int(0);
        AICore().SetTiling(tile).AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
}
"""

KERNEL = """#ifndef VALUE
#define VALUE 1
#endif
extern "C" int helper();
{before}
extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{
    int value = 0;
{body}
    *(__gm__ int*)y = value + *(__gm__ int*)tiling;
}}
"""

CMAKE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.19)
project(probe LANGUAGES CXX)
find_package(ASC REQUIRED)
set(vendor_name customize CACHE STRING "")
npu_op_package(${vendor_name} TYPE RUN)
add_subdirectory(op_host)
add_subdirectory(op_kernel)
""",
    "op_host/CMakeLists.txt": """npu_op_library(tiling TILING probe.cpp)
npu_op_package_add(${vendor_name} LIBRARY tiling)
""",
    "op_kernel/CMakeLists.txt": """npu_op_kernel_library(kernels SRC_BASE .)
npu_op_package_add(${vendor_name} LIBRARY kernels)
""",
}


def command(*arguments, folder=None, **variables):
    return subprocess.run(
        [_toolkit.command(), *arguments],
        cwd=folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        errors="surrogateescape",
    )


def static_library(folder, value):
    """libhelper.a, whose helper() returns the value."""
    (folder / "helper.cpp").write_text(f'extern "C" int helper() {{ return {value}; }}\n')
    assert command("cc", "-lib", "helper.cpp", "-o", "libhelper.a", folder=folder).returncode == 0


class Project:
    def __init__(self, folder: Path, files=None):
        self.folder = folder
        self.write("op_host/probe.cpp", HOST)
        self.set_kernel("value = VALUE;")
        for name, text in (files or {}).items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(os.fsencode(text))

    def append(self, name, text):
        self.write(name, os.fsdecode((self.folder / name).read_bytes()) + text)

    def set_kernel(self, body, before="", name="probe.cpp"):
        self.write(f"op_kernel/{name}", KERNEL.format(body=body, before=before))

    def build(self, *flags, **variables):
        return command("build", self.folder, *flags, **variables)

    def load(self, *flags):
        return caller(toprope.load(self.folder, flags=flags))


def caller(operators):
    return lambda key=0, dtype=np.int32: int(operators.probe(np.zeros(2, dtype), key=key)[0])

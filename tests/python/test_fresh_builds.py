"""No cache gives a build that something has changed since."""

import os
import shutil

import numpy as np
import pytest
from sample_project import Project, command, static_library

import toprope

PROGRAM = """cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(program LANGUAGES ASC)
set(DEFAULT {default} CACHE STRING "")
add_executable(program main.asc)
target_compile_definitions(program PRIVATE DEFAULT=${{DEFAULT}})
target_link_directories(program PRIVATE ..)
target_link_libraries(program helper)
"""


def compiler_that_defines(path, value):
    clang = os.environ.get("TOPROPE_CLANG") or shutil.which("clang++-19") or "clang++"
    path.write_text(f'#!/bin/sh\nexec {clang} -DCOMPILER={value} "$@"\n')
    path.chmod(0o755)
    return str(path)


def test_a_kernels_library(tmp_path):
    source = 'extern "C" int helper(); __global__ __vector__ void k(__gm__ int* p) { p[0] = helper(); }'
    (tmp_path / "flags").write_text(f"\ufeff-L{tmp_path}\r\n-lhelper\r\n", encoding="utf-8")
    for value in (1, 2):
        static_library(tmp_path, value)
        result = np.zeros(1, np.int32)
        toprope.compile(source, flags=[f"@{tmp_path}/flags", "-Wno-ascendc-host-call"]).k[1](result)
        assert result[0] == value


@pytest.mark.parametrize("lazy", [[], ["--lazy"]])
def test_an_operators_library(tmp_path, lazy):
    project = Project(tmp_path / "project")
    project.set_kernel("value = helper();")
    for value in (1, 2):
        static_library(tmp_path, value)
        flags = [f"--flag={flag}" for flag in (f"-L{tmp_path}", "-lhelper", "-Wno-ascendc-host-call")]
        assert project.load(*flags, "-DOFFSET=10*helper()", *lazy)() == 11 * value


def test_a_cmake_project(tmp_path):
    folder = tmp_path / os.fsdecode("项目".encode("gbk"))
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(PROGRAM.format(default=1))
    (folder / "main.asc").write_text(
        '#include "value.h"\nextern "C" int helper();\n'
        'int main() { __builtin_printf("%d%d%d%d", helper(), kValue, DEFAULT, COMPILER); }\n'
    )
    (folder / "value.h").write_text("constexpr int kValue = 1;\n")
    static_library(tmp_path, 1)
    clang = compiler_that_defines(tmp_path / "clang", 1)

    def output():
        result = command("run", folder, TOPROPE_CLANG=clang)
        return result.stdout or result.stderr

    assert output() == "1111"
    static_library(tmp_path, 2)
    assert output() == "2111"
    (folder / "value.h").write_text("constexpr int kValue = 2;\n")
    os.utime(folder / "value.h", (1e9, 1e9))  # as from an archive
    assert output() == "2211"
    (folder / "CMakeLists.txt").write_text(PROGRAM.format(default=2))
    assert output() == "2221"
    compiler_that_defines(tmp_path / "clang", 2)
    assert output() == "2222"


def test_a_file_that_only_the_assembler_reads(tmp_path):
    (tmp_path / "main.cpp").write_text(
        'asm(".section .rodata\\ndata: .incbin \\"data\\"\\n.text");\n'
        'extern "C" __attribute__((visibility("hidden"))) const char data[];\nint main() { return data[0]; }\n'
    )
    for value in (1, 2):
        (tmp_path / "data").write_bytes(bytes([value]))
        assert command("run", "main.cpp", folder=tmp_path).returncode == value

"""A project gets the sources and options that CMake would give it."""

import json
import os
import shutil
import subprocess

import pytest
from sample_project import CMAKE, HOST, Project, caller

import toprope
from toprope import _toolkit


def presets(**variables):
    others = {"name": "other", "generator": "Unix Makefiles", "binaryDir": "b", "cacheVariables": {"vendor_name": "no"}}
    default = {"name": "default", "inherits": "other", "displayName": "TITLE", "cacheVariables": variables}
    return json.dumps({"version": 1, "configurePresets": [others, default]})


def test_options_are_evaluated_alike_for_a_load_and_a_cmake_build(tmp_path):
    project = Project(tmp_path / "op - copy", {**CMAKE, "CMakePresets.json": presets(vendor_name="acme", TENS="20")})
    project.set_kernel("value = ONES + TENS + kHundreds;", '#include "generated.h"')
    project.append(
        "op_kernel/CMakeLists.txt",
        """if(FALSE)
               npu_op_kernel_options(kernels ALL OPTIONS -Dvalue=wrong)
           endif()
           #[[
           npu_op_kernel_options(kernels ALL OPTIONS -Dvalue=wrong)
           ]]
           file(WRITE ${CMAKE_BINARY_DIR}/made/generated.h "#ifndef _OPENMP\\nconstexpr int kHundreds = 300;\\n#endif")
           set(flags -DTENS=${TENS} "-Werror -DUNUSED" -fopenmp -I${CMAKE_BINARY_DIR}/made)
           NPU_OP_KERNEL_OPTIONS (kernels Probe OPTIONS ${flags} $<$<BOOL:1>:-DONES=1> $<$<BOOL:0>:-Dvalue=wrong>)""",
    )
    project.write("op_host/unlisted.cpp", "#error not in CMakeLists.txt\n")
    project.write("helper.cpp", 'extern "C" int helper() { return 7000000; }\n')
    project.append(
        "op_host/CMakeLists.txt",
        """string(APPEND CMAKE_CXX_FLAGS " -DA=4000")
           target_compile_options(tiling PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-DB=50000> "SHELL:-D C=600000")
           set_source_files_properties(probe.cpp PROPERTIES COMPILE_DEFINITIONS "OFFSET=A+B+C+helper()")
           add_library(helper SHARED ../helper.cpp)
           target_link_libraries(tiling PRIVATE helper)""",
    )
    assert project.load()() == 7654321

    script = f"""eval "$('{_toolkit.command()}' env)"; cmake --preset=default -B b && cmake --build b"""
    subprocess.run(["bash", "-c", script], cwd=project.folder, check=True)
    assert caller(toprope.load(project.folder / "b/vendors/acme"))() == 7654321


def test_an_edited_default_and_a_failure_are_seen(tmp_path):
    project = Project(tmp_path, CMAKE)
    for value in (2, 3):
        lines = f'set(V {value} CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -DVALUE=${{V}})\n'
        project.write("op_kernel/CMakeLists.txt", CMAKE["op_kernel/CMakeLists.txt"] + lines)
        assert project.load()() == value
    project.append("op_kernel/CMakeLists.txt", "npu_op_kernel_option(kernels ALL OPTIONS -DVALUE=4)\n")
    with pytest.raises(toprope.CompileError, match=r"op_kernel/CMakeLists.txt:5[^$]*npu_op_kernel_option"):
        project.load()
    assert project.load("--no-cmake")() == 1


def test_a_project_that_expects_its_name_from_outside_and_has_plugins(tmp_path):
    lists = CMAKE["CMakeLists.txt"].replace('set(vendor_name customize CACHE STRING "")', "")
    plugins = {"framework/CMakeLists.txt": 'message(FATAL_ERROR "cannot download")'}
    project = Project(tmp_path, {**CMAKE, **plugins, "CMakeLists.txt": lists + "add_subdirectory(framework)"})
    project.append("op_kernel/CMakeLists.txt", "npu_op_kernel_options(kernels ALL OPTIONS -DVALUE=2)")
    assert project.load()() == 2


def test_a_project_whose_cmake_folder_calls_the_vendors_tools(tmp_path):
    files = {
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
            project(probe CXX)
            include(cmake/func.cmake)
            add_subdirectory(op_host)
            add_subdirectory(op_kernel)""",
        "CMakePresets.json": presets(vendor_name="acme", CMAKE_BUILD_TYPE="Release"),
        "cmake/func.cmake": """foreach(name opbuild add_ops_compile_options add_bin_compile_target)
                function(${name})
                    message(FATAL_ERROR "the tool is missing")
                endfunction()
            endforeach()""",
        "op_host/CMakeLists.txt": """opbuild(OPS_SRC probe.cpp OUT_DIR ${CMAKE_BINARY_DIR}/autogen)
            add_library(cust_optiling SHARED probe.cpp ${CMAKE_BINARY_DIR}/autogen/op_proto.cc)
            target_compile_definitions(cust_optiling PRIVATE OFFSET=40)
            target_link_libraries(cust_optiling PRIVATE register only_in_the_vendors_toolkit)""",
        "op_kernel/CMakeLists.txt": """if(CMAKE_BUILD_TYPE STREQUAL Debug)
                add_ops_compile_options(ALL OPTIONS -DVALUE=3)
            else()
                add_ops_compile_options(Probe OPTIONS -DVALUE=2)
            endif()
            add_bin_compile_target(TARGET kernels)
            add_dependencies(kernels made_by_the_tools)""",
    }
    project = Project(tmp_path, files)
    assert project.build().returncode == 0
    assert caller(toprope.load(tmp_path / "build_out/vendors/acme"))() == 42
    shutil.rmtree(tmp_path / "cmake")  # as where a repository ignores it
    assert project.load()() == 42


def test_an_operator_from_a_larger_repository(tmp_path):
    files = {
        "CMakeLists.txt": "add_subdirectory(op_host)\nadd_subdirectory(op_kernel)\nadd_subdirectory(tests)\n",
        "op_host/CMakeLists.txt": """add_modules_sources(OPTYPE probe ACLNNTYPE aclnn)
            register_somewhere(probe)
            target_sources(optiling PRIVATE probe.cpp)
            target_compile_definitions(optiling PRIVATE OFFSET=10)""",
        "op_kernel/CMakeLists.txt": """add_kernel_sources(KERNEL_SRC a2/k.cpp
            COMPUTE_UNITS ascend910b OPTIONS -DVALUE=4)\n""",
    }
    project = Project(tmp_path, files)
    project.set_kernel("value = 2 * VALUE;", name="a2/k.cpp")
    assert project.load()() == 18
    project.append("op_kernel/CMakeLists.txt", "set_options_somehow(-DVALUE=5)\n")
    with pytest.raises(toprope.CompileError, match="set_options_somehow is given compiler options"):
        project.load()


def test_one_folders_options_do_not_reach_anothers_kernels(tmp_path):
    Project(tmp_path / "one", {"op_kernel/CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS -DVALUE=5)"})
    other = tmp_path / "two"
    Project(other, {"op_host/probe.cpp": HOST.replace("Probe", "Other")})
    (other / "op_kernel/other.cpp").write_text((other / "op_kernel/probe.cpp").read_text().replace("probe", "other"))
    (other / "op_kernel/probe.cpp").unlink()
    operators = toprope.load(tmp_path)
    assert caller(operators)() == 5
    assert caller(type("Renamed", (), {"probe": operators.other}))() == 1


def test_presets_as_they_are_saved(tmp_path):
    project = Project(tmp_path, CMAKE)
    text = presets(vendor_name="acme")
    project.write("CMakePresets.json", "\ufeff" + text.replace("TITLE", os.fsdecode("默认".encode("gbk"))) + "\r\n")
    assert project.build("--lazy").returncode == 0
    assert os.listdir(tmp_path / "build_out/vendors") == ["acme"]
    for data, cause in [
        (text.replace('"acme"', '"acme",').encode(), "CMakePresets.json is not JSON: parse error at line 1"),
        (text.encode("utf-16"), "CMakePresets.json is UTF-16"),
        (text.replace('"inherits": "other"', '"inherits": "none"').encode(), "CMakePresets.json: CMake Error"),
    ]:
        (tmp_path / "CMakePresets.json").write_bytes(data)
        result = project.build()
        assert result.returncode == 64 and cause in result.stderr and "json.exception" not in result.stderr

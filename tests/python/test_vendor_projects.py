"""Projects that were written for the vendor's toolkit work with their own commands."""

import json

import pytest
from sample_project import HOST, Project, command

# Shaped like a generated project. Each of its tools fails, as it would without the vendor's toolkit.
GENERATED = {
    "build.sh": """mkdir -p build_out && cd build_out
        cmake .. --preset=default && cmake --build . --target package || exit 1
        if [ -d op_kernel/binary ]; then ./custom_*.run && cmake --build . --target binary; fi""",
    "CMakePresets.json": json.dumps(
        {
            "version": 1,
            "configurePresets": [
                {
                    "name": "default",
                    "generator": "Unix Makefiles",
                    "binaryDir": "${sourceDir}/build_out",
                    "cacheVariables": {
                        "ASCEND_CANN_PACKAGE_PATH": "/on/the/authors/machine",
                        "ASCEND_COMPUTE_UNIT": "ascend310b",
                        "ENABLE_BINARY_PACKAGE": "True",
                        "vendor_name": "acme",
                    },
                }
            ],
        }
    ),
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
        project(probe CXX)
        include(cmake/func.cmake)
        add_subdirectory(op_host)
        add_subdirectory(op_kernel)
        add_custom_target(gen_version_info ALL COMMAND false)
        include(CPack)""",
    "cmake/func.cmake": """if(NOT EXISTS ${ASCEND_CANN_PACKAGE_PATH}/include)
            message(FATAL_ERROR "no toolkit")
        endif()
        foreach(name opbuild add_ops_compile_options)
            function(${name})
                message(FATAL_ERROR "the tool is missing")
            endfunction()
        endforeach()""",
    "op_host/CMakeLists.txt": """opbuild(OPS_SRC probe.cpp OUT_DIR ${ASCEND_AUTOGEN_PATH})
        add_library(cust_optiling SHARED probe.cpp)
        target_compile_options(cust_optiling PRIVATE -fno-gnu-unique)
        add_library(cust_opapi SHARED ${ASCEND_AUTOGEN_PATH}/op_proto.cc)""",
    "op_kernel/CMakeLists.txt": "find_package(tikreplaylib REQUIRED)\nadd_ops_compile_options(ALL OPTIONS -DVALUE=2)",
    "op_host/probe.cpp": HOST.replace(
        "= OFFSET;",
        """= 400 / context->GetInputTensor(0)->GetData<int>()[0];  // the crash
    std::cout << std::set<int>{7, 7}.size() << std::array<char, 1>{' '}[0] << std::flush;""",
    )
    .replace('AddConfig("ascend910b")', 'AddConfig("ascend910b").AddConfig("ascend310b", asking).SetCheckSupport(fits)')
    .replace("AICore()", "OpAICoreConfig asking;\n        asking.NeedCheckSupportFlag(true);\n        AICore()")
    .replace(
        "namespace ops {",
        """#include "graph/operator.h"
static UINT32 fits(const ge::Operator& op, ge::AscendString& reason) {
    int64_t key;
    memset_s(&key, sizeof key, 0, sizeof key);
    op.GetAttr("key", key);
    reason = "the key is the length";
    return op.GetInputDescByName("x").GetShape().GetDim(0) == key ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}
namespace ops {""",
    ),
}

CALLER = """#include <stdio.h>
#include <stdlib.h>
#include "acl/acl.h"
#include "aclnn_probe.h"
int main(int, char** arguments) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    int value = atoi(arguments[1]);
    void* data;
    aclrtMalloc(&data, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, 4, &value, 4, ACL_MEMCPY_HOST_TO_DEVICE);
    int64_t one = 1;
    aclTensor* tensor = aclCreateTensor(&one, 1, ACL_INT32, &one, 0, ACL_FORMAT_ND, &one, 1, data);
    uint64_t bytes;
    aclOpExecutor* executor;
    if (aclnnProbeGetWorkspaceSize(tensor, 0, tensor, &bytes, &executor) != 0) return 1;
    aclnnProbe(nullptr, bytes, executor, nullptr);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&value, 4, data, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%d %s", value, aclrtGetSocName());
}
"""


def shell(folder, script, **variables):
    variables["TOPROPE_OPP_PATH"] = str(folder / "opp")
    return command("run", "--", "bash", "-ec", script, folder=folder, **variables)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entry")
    project = Project(folder / "probe", GENERATED)
    launcher = "void launch(void* s, GM_ADDR p) { probe<<<1, nullptr, s>>>(p, p, p, p); aclrtSynchronizeStream(s); }\n"
    launcher += "void stale(void* s) { gone<<<1, nullptr, s>>>(lost); }\n"
    project.append("op_kernel/probe.cpp", launcher)
    (folder / "install.sh").write_text(
        "# not custom_opp_old_x86_64.run\nprobe/build_out/custom_opp_Board_aarch64.run\n"
    )
    (folder / "main.cpp").write_text(CALLER)
    built = shell(
        folder,
        """(cd probe && bash build.sh && cmake --build build_out)
        api=$ASCEND_OPP_PATH/vendors/acme/op_api
        c++ main.cpp -o main -I$DDK_PATH/aarch64-linux/include -I$api/include -L$api/lib -Wl,-rpath,$api/lib \\
            -L$CANN_HOME/tools/simulator/Ascend310B1/lib -lcust_opapi -lascendcl""",
    )
    assert built.returncode == 0, built.stdout + built.stderr
    return folder


def test_a_caller_finds_the_default_package_that_is_installed_outside_the_toolkit(tmp_path):
    api = tmp_path / "opp/vendors/customize/op_api"
    for folder in ("include", "lib"):
        (api / folder).mkdir(parents=True)
    (api / "include/aclnn_answer.h").write_text("int answer();\n")
    (tmp_path / "answer.cpp").write_text("int answer() { return 42; }\n")
    (tmp_path / "main.cpp").write_text('#include "aclnn_answer.h"\nint main() { __builtin_printf("%d", answer()); }\n')
    script = f"""c++ -shared -fPIC answer.cpp -o {api}/lib/libcust_opapi.so
        usual=$DDK_PATH/opp/vendors/customize/op_api
        c++ main.cpp -I$usual/include -L$usual/lib -lcust_opapi && ./a.out"""
    assert shell(tmp_path, script).stdout == "42"


def test_a_generated_project_installs_itself_and_runs_as_its_chip(installed):
    assert shell(installed, "./main 10").stdout == "1 42 Ascend310B1"
    assert shell(installed, "./main 10", TOPROPE_SOC="Ascend310B4").stdout == "1 42 Ascend310B4"


def test_its_files_lie_where_scripts_look(installed):
    out = installed / "probe/build_out"
    assert [path.name for path in out.glob("*.run")] == ["custom_opp_Board_aarch64.run"]
    assert "SUCCESS" in shell(installed, "bash install.sh").stdout
    assert (out / "autogen/aclnn_probe.h").exists() and (out / "op_host/libcust_opapi.so").exists()


@pytest.mark.parametrize(
    ("value", "chip", "text"), [(0, "Ascend310B1", "divides an integer by zero"), (10, "Ascend910B1", "ValueDepend")]
)
def test_a_crash_in_tiling_is_reported_at_its_line(installed, value, chip, text):
    lines = GENERATED["op_host/probe.cpp"].splitlines()
    line = next(number for number, one in enumerate(lines, 1) if "the crash" in one)
    result = shell(installed, f"./main {value}", TOPROPE_SOC=chip)
    assert result.returncode == 66
    assert f"probe/op_host/probe.cpp:{line}: error: the tiling of Probe" in result.stderr and text in result.stderr


def test_a_model_asks_the_operator_whether_it_supports_the_call(installed):
    def compile_model(key):
        tensor = [{"type": "int32", "format": "ND", "shape": [3]}]
        attributes = [{"name": "key", "type": "int", "value": key}]
        entry = {"op": "Probe", "input_desc": tensor, "output_desc": tensor, "attr": attributes}
        (installed / "op.json").write_text(json.dumps([entry]))
        return shell(installed, "atc --singleop=op.json --output=models --soc_version=Ascend310B1").stderr

    assert "SetCheckSupport function of Probe refuses these arguments: the key is the length" in compile_model(3)
    # A model has no values, so one that the operator supports gets as far as the tiling that reads them.
    assert "the tiling of Probe" in compile_model(2)


def test_cpu_mode_with_older_names_and_a_table(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.16)
        project(demo CXX)
        set(ASCEND_CANN_PACKAGE_PATH /on/the/authors/machine CACHE PATH "")
        set(SOC_VERSION Ascend310B3)
        find_package(tikicpulib REQUIRED PATHS ${ASCEND_CANN_PACKAGE_PATH}/tools/tikicpulib/lib/cmake NO_DEFAULT_PATH)
        add_executable(unbuilt EXCLUDE_FROM_ALL main.cpp)
        target_link_libraries(unbuilt tikicpulib::ascend310p tikicpulib::ascend910B1)
        add_executable(demo main.cpp)
        target_include_directories(demo PRIVATE ${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/tikcfw/kernel_tiling)
        target_link_libraries(demo tikicpulib::${SOC_VERSION})
        add_compile_options(-fno-gnu-unique)
        include(${ASCEND_CANN_PACKAGE_PATH}/x86_64-linux/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
        ascendc_library(kernels STATIC idle.cpp)"""
    )
    (tmp_path / "idle.cpp").write_text('extern "C" __global__ __aicore__ void idle(GM_ADDR) {}\n')
    (tmp_path / "main.cpp").write_text(
        """#include "kernel_log.h"
        #include "kernel_operator.h"
        #include "kernel_tiling.h"
        __gm__ int32_t primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
        extern "C" __global__ __aicore__ void last(GM_ADDR given) {
            AscendC::GlobalTensor<int32_t> table;
            table.SetGlobalBuffer(given != nullptr ? (__gm__ int32_t*)given : primes, 8);
            AscendC::LocalTensor<int32_t> local(AscendC::TPosition::VECCALC, 0, 8);
            AscendC::DataCopy(local, table, 8);
            AscendC::PipeBarrier<PIPE_ALL>();
            if (local.GetValue(0) != 2) throw std::runtime_error("wrong");
            printf("%d", local.GetValue(7));
        }
        alignas(32) uint8_t on_the_host[32];
        int main(int count, char**) { ICPU_RUN_KF(last, 1, count == 1 ? nullptr : on_the_host); }"""
    )
    result = shell(tmp_path, "cmake -B build >&2; cmake --build build >&2; build/demo")
    assert (result.returncode, result.stdout) == (0, "19"), result.stderr
    assert "allocate it with GmAlloc" in shell(tmp_path, "build/demo static").stderr


def test_flags_for_one_side(tmp_path):
    (tmp_path / "sides.asc").write_text(
        """#include <cmath>
        __global__ __aicore__ void root(__gm__ float* x) { *x = std::sqrt(float(*x)); }
        #if defined(__NPU_ARCH__)
        static_assert(SIDE == 2 && __cplusplus == 201703);
        #else
        static_assert(SIDE == 1 && __cplusplus == 202002);
        #endif"""
    )
    start = (
        "$ASCEND_HOME/x86_64-linux/ccec_compiler/bin/bisheng -fsyntax-only sides.asc -Xhost-start -DSIDE=1 -std=c++20"
    )
    result = shell(tmp_path, start + " -Xhost-end -Xaicore-start -D SIDE=2 -Xaicore-end")
    assert result.returncode == 0, result.stderr
    assert "'-Xhost-start' needs '-Xhost-end'" in shell(tmp_path, start).stderr


def test_one_link_serves_the_default_paths(tmp_path):
    script = """ln -s "$ASCEND_HOME_PATH" Ascend
        for file in cann/set_env.sh ascend-toolkit/set_env.sh ascend-toolkit/latest/bin/setenv.bash; do
            (unset ASCEND_AICPU_PATH; DDK_PATH=mine; source Ascend/$file; [ -d "$ASCEND_AICPU_PATH" ]; echo $DDK_PATH)
        done"""
    assert shell(tmp_path, script).stdout.split() == ["mine"] * 3


def test_cmake_is_left_alone_for_other_projects(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.16)\nproject(other NONE)\n")
    assert shell(tmp_path, "cmake -B build").returncode == 0
    assert "ASCEND" not in (tmp_path / "build/CMakeCache.txt").read_text()
    result = shell(tmp_path, "PATH=$ASCEND_HOME_PATH/bin cmake --version")
    assert result.returncode == 71 and "no cmake is on PATH" in result.stderr


@pytest.mark.parametrize(
    ("chip", "script", "expected"),
    [
        ("Ascend910B3", "npu-smi info | awk '$2 == 1 { print $3 }'", "910B3"),
        ("Ascend310P3", "npu-smi info -m | grep -o 'Ascend.*' | uniq", "Ascend 310P3"),
        ("Ascend910_9382", "npu-smi info -t board -i 1 -c 0 | awk '/Name/ { print $4 }' | xargs", "9382 Ascend910"),
        ("Ascend910B1", "npu-smi info -l | awk '/Total Count/ { print $4 }'", "2"),
        ("Ascend910B1", "npu-smi info -t board -i 7 || echo $?", "64"),
        ("Ascend910B1", "npu-smi info -t temp -i 0 || echo $?", "69"),
    ],
)
def test_npu_smi(tmp_path, chip, script, expected):
    assert shell(tmp_path, script, TOPROPE_SOC=chip, TOPROPE_DEVICES="2").stdout.strip() == expected


def test_cmake_knows_the_architecture_of_a_chip(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(demo LANGUAGES ASC)
        message("<${CCE_AICORE_ARCH}>")"""
    )
    assert "<dav-2002>" in shell(tmp_path, "cmake -B build -DSOC_VERSION=Ascend310P3").stderr

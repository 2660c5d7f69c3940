"""The rarer parts of an operator's definition, of its tiling data, and of the checkout around it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sample_project import HOST, Project, command

import toprope

SETTINGS = """
        Input("x").Comment("in").IgnoreContiguous().Version(0).UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("x").FormatForBinQuery({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("steps").ParamType(OPTIONAL).DataType({ge::DT_INT32, ge::DT_INT32}).ScalarList();
        const auto unused = [](const ge::Operator&, ge::AscendString&) { return ge::GRAPH_FAILED; };
        AICore().SetOpSelectFormat(unused).SetOpSupportInfo(unused).SetOpSpecInfo(unused).SetParamGeneralize(unused);
        AICore().LaunchWithZeroEleOutputTensors(true);
        EnableFallBack().FormatMatchMode(FormatCheckOption::DEFAULT).SetInferShapeRange(nullptr);
        AICore().SetTiling(tile);
    }
};
static OpAICoreConfig config() {
    OpAICoreConfig made;
    made.DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
    return made.DynamicShapeSupportFlag(true).PrecisionReduceFlag(true).ExtendCfgInfo("opFile.value", "other");
}
REGISTER_OP_AICORE_CONFIG(Probe, ascend910b, config);
"""
ON_DEVICE = """#include "register/device_op_impl_registry.h"
namespace optiling { DEVICE_IMPL_OP_OPTILING(Probe).Tiling(tile); }
"""
COPIES = """
    REGISTER_NONE_TILING;
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 0", Data);
    GET_TILING_DATA_PTR_WITH_STRUCT(Data, in_place, tiling);
    GET_TILING_DATA_MEMBER(Data, offset, member, tiling);
    COPY_TILING_WITH_STRUCT(Data, in_place, whole);
    COPY_TILING_WITH_ARRAY(int, 1, &in_place->offset, array);
    value = 10 * in_place->offset + 100 * member + 1000 * whole->offset + 10000 * (*array)[0];"""


def test_a_registered_config_names_the_kernel_which_copies_its_tiling_in_each_way(tmp_path):
    host = HOST.replace("""AICore().SetTiling(tile).AddConfig("ascend910b");\n    }\n};""", SETTINGS) + ON_DEVICE
    project = Project(tmp_path, {"op_host/probe.cpp": host})
    project.set_kernel(COPIES, "struct Data { int offset; };", name="other.cpp")
    project.write("op_kernel/other.cpp", (tmp_path / "op_kernel/other.cpp").read_text().replace("x, ", "x, GM_ADDR, "))
    assert project.load("-DOFFSET=2")() == 22222


@pytest.mark.parametrize("call", ['MC2().HcclGroup("group")', "AICPU()", "HostCPU()"])
def test_other_engines_are_refused_by_name(tmp_path, call):
    result = Project(tmp_path, {"op_host/probe.cpp": HOST.replace("AICore()", f"{call}; AICore()")}).build()
    assert result.returncode != 0 and f"OpDef::{call.partition('(')[0]}" in result.stderr


def test_an_operator_without_outputs_changes_its_inputs(tmp_path):
    project = Project(tmp_path, {"op_host/probe.cpp": HOST.replace('Output("y").ParamType(REQUIRED).Follow("x");', "")})
    kernel = 'extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR, GM_ADDR) { *(__gm__ int*)x += 4; }'
    project.write("op_kernel/probe.cpp", kernel)
    x = np.array([1, 2], np.int32)
    assert toprope.load(tmp_path).probe(x) == () and x.tolist() == [5, 2]


OLDER_LOG = """#include "base/alog_pub.h"
#include "register/tilingdata_base.h"
using namespace AscendC;
namespace optiling {
inline const map<int, const char*> kModules{{OP, OPS_UTILS_LOG_SUB_MOD_NAME}};
inline void Save(TilingDef& data, gert::TilingData& to) {
    data.SaveToBuffer(to.GetData(), to.GetCapacity());
    DlogFlush();
}
}
"""


def test_an_older_checkout_builds_and_reports_name_its_own_files(tmp_path):
    shutil.copytree(Path(__file__).with_name("checkout"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "utils/inc/log").mkdir(parents=True)
    (tmp_path / "utils/inc/log/older.h").write_text(OLDER_LOG)
    tiling = tmp_path / "math/shift/op_host/arch22/shift_tiling.cpp"
    saving = "data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity())"
    assert saving in tiling.read_text()
    tiling.write_text(
        '#include "log/older.h"\n' + tiling.read_text().replace(saving, "Save(data, *context->GetRawTilingData())")
    )
    # The neighbour lies in another family, so only the checkout's layout finds it.
    (tmp_path / "other").mkdir()
    steps = Path(shutil.move(tmp_path / "math/steps", tmp_path / "other")) / "op_kernel/steps.h"
    steps.write_text(steps.read_text().replace("return", 'ascendc_assert(by != 9, "nine"); return'))
    shift = toprope.load(tmp_path / "math/shift").shift
    x = np.arange(3, dtype=np.int32)
    assert shift(x, by=4, out=np.empty_like(x)).tolist() == [4, 5, 6]
    with pytest.raises(toprope.KernelError) as caught:
        shift(x, by=9, out=np.empty_like(x))
    assert Path(caught.value.file).resolve() == steps and "kernel-layouts" not in caught.value.file


def test_matmul_names_the_call_that_replaces_its_antiquantisation(tmp_path):
    (tmp_path / "main.asc").write_text("""#include "lib/matmul_intf.h"
        using Half = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, half>;
        __aicore__ void f(AscendC::Matmul<Half, Half, Half>& mm, half x, AscendC::LocalTensor<half> all) {
            mm.SetAntiQuantScalar(x, x);
            mm.SetAntiQuantVector(all, all);
        }""")
    assert command("cc", "-fsyntax-only", tmp_path / "main.asc").stderr.count("use AscendAntiQuant first") == 2

#include <gtest/gtest.h>

#include "base/registry/op_impl_space_registry_v2.h"
#include "blank_chip.h"
#include "graph/array_ops.h"
#include "graph/graph.h"
#include "op_tiling_context_builder.h"
#include "shift_data.h"
#include "tiling/context/context_builder.h"

namespace {

using platform_ascendc::PlatformAscendC;

const gert::OpImplKernelRegistry::OpImplFunctions* functions_of(const char* type) {
    return gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl(type);
}

gert::Tensor tensor_of(std::initializer_list<int64_t> dims) {
    return {{dims, dims}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, ge::DT_INT32};
}

}  // namespace

TEST(Builders, TilingSeesTheDescribedChipAndWritesTheCallersBuffers) {
    EXPECT_EQ(functions_of("Other"), nullptr);
    fe::PlatFormInfos chip = blank_chip();
    optiling::ShiftInfo info;
    auto parsing = gert::OpTilingParseContextBuilder().PlatformInfo(&chip).CompiledInfo(&info).Build();
    ASSERT_EQ(functions_of("Shift")->tiling_parse(parsing.GetContext()), ge::GRAPH_SUCCESS);

    gert::Tensor x = tensor_of({3, 7});
    const auto room = gert::ContinuousVector::Create<size_t>(1);
    auto* const sizes = reinterpret_cast<gert::ContinuousVector*>(room.get());
    gert::OpTilingContextBuilder builder;
    builder.IONum(1, 1).InputTensors({&x}).AppendAttr(int64_t{4}).CompileInfo(&info);
    auto holder = builder.TilingDataSize(64).Workspace(sizes).Build();
    ASSERT_EQ(functions_of("Shift")->tiling(holder.GetContext()), ge::GRAPH_SUCCESS);
    const auto* const words = static_cast<const int64_t*>(holder.GetContext()->GetRawTilingData()->GetData());
    EXPECT_EQ(std::vector(words, words + 2), (std::vector<int64_t>{4, 21}));  // with zeros between the fields
    EXPECT_EQ(*static_cast<const size_t*>(sizes->GetData()), 5U);
    EXPECT_EQ(holder.GetContext()->GetWorkspaceSizes(2), nullptr);
}

TEST(Builders, InstancesAndAttributesKeepTheirOrder) {
    gert::Tensor first = tensor_of({1});
    gert::TensorV2 second({{2}, {2}}, {}, gert::kOnHost, ge::DT_INT8, nullptr, nullptr, {6}, 9);
    gert::OpTilingContextBuilder builder;
    builder.IOInstanceNum({0, 2}, {1}).IONum(7, 7).InputTensors({&first, &second});
    builder.AppendAttr(ge::AscendString("text")).AppendAttr(std::vector<std::vector<int64_t>>{{1}, {2, 3}});
    auto holder = builder.AppendAttr(std::vector<bool>{false, true}).Build();
    const gert::TilingContext& context = *holder.GetContext();
    EXPECT_EQ(context.GetOptionalInputShape(0), nullptr);
    EXPECT_EQ(context.GetDynamicInputDesc(1, 1)->GetDataType(), ge::DT_INT8);
    EXPECT_FALSE(context.InputIsView(0));
    EXPECT_EQ(context.GetInputStride(1)->GetStride(0), 6);
    EXPECT_EQ(context.GetInputOffset(1), 9);
    EXPECT_STREQ(context.GetAttrs()->GetStr(0), "text");
    EXPECT_EQ(static_cast<const int64_t*>(context.GetAttrs()->GetListListInt(1)->Get(1)->GetData())[1], 3);
    EXPECT_TRUE(context.GetAttrs()->GetListBool(2)->GetData()[1]);
}

TEST(Builders, TypesAndRangesAreInferred) {
    gert::OpInferDataTypeContextBuilder typing;
    auto types = typing.IONum(1, 1).InputTensorDesc(0, ge::DT_INT16, ge::FORMAT_ND, ge::FORMAT_ND).Build();
    EXPECT_EQ(types.GetContext()->GetOutputDataType(0), ge::DT_MAX);
    functions_of("Shift")->infer_datatype(types.GetContext());
    EXPECT_EQ(types.GetContext()->GetOutputDataType(0), ge::DT_INT16);

    gert::Tensor low = tensor_of({1, 2});
    gert::Tensor high = tensor_of({8, 9});
    gert::TensorRange range(&low, &high);
    auto ranges = gert::OpInferShapeRangeContextBuilder().IONum(1, 1).InputTensorsRange({&range}).Build();
    functions_of("Shift")->infer_shape_range(ranges.GetContext());
    EXPECT_EQ(*ranges.GetContext()->GetOutputShapeRange(0)->GetMin(), gert::Shape({1, 2}));
    EXPECT_EQ(*ranges.GetContext()->GetOutputShapeRange(0)->GetMax(), gert::Shape({8, 9}));
}

TEST(Builders, AscendCsOwnConvertsValuesAndRefusesMistakes) {
    float values[] = {1, -2};
    context_ascendc::ContextBuilder builder;
    builder.NodeIoNum(2, 1).IrInstanceNum({1, 1}).AddPlatformInfo("Ascend910B4");
    builder.AddInputTd(0, ge::DT_FLOAT16, ge::FORMAT_ND, ge::FORMAT_ND, {{2}, {2}}, values);
    builder.AddInputTd(1, ge::DT_BF16, ge::FORMAT_ND, ge::FORMAT_ND, {{2}, {2}}, values);
    const auto holder = builder.BuildTilingContext();
    const auto* const context = holder->GetContext<gert::TilingContext>();
    EXPECT_EQ(context->GetInputTensor(0)->GetData<uint16_t>()[0], 0x3C00);
    EXPECT_EQ(context->GetInputTensor(1)->GetData<uint16_t>()[0], 0x3F80);
    EXPECT_EQ(PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv(), 40U);
    EXPECT_EQ(context_ascendc::OpTilingRegistry().GetTilingFunc("Shift"), functions_of("Shift")->tiling);
    EXPECT_EQ(builder.NodeIoNum(0, 0).AddAttr("a", true).AddAttr("a", false).BuildTilingContext(), nullptr);
}

TEST(Builders, AscendCsOwnDescribesAnOutputAndTakesTilingData) {
    const auto data = gert::TilingData::CreateCap(64);
    context_ascendc::ContextBuilder builder;
    builder.SetOpNameType("first", "Shift").NodeIoNum(1, 1).IrInstanceNum({1}).TilingData(data.get());
    builder.AddInputTd(0, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND, {{2}, {2}});
    builder.AddOutputTd(0, ge::DT_INT16, ge::FORMAT_ND, ge::FORMAT_ND, {{3}, {3}});
    const auto holder = builder.BuildKernelRunContext();
    auto* const context = holder->GetContext<gert::TilingContext>();
    EXPECT_STREQ(context->GetNodeName(), "first");
    EXPECT_EQ(context->GetOutputDesc(0)->GetDataType(), ge::DT_INT16);
    EXPECT_EQ(context->GetRawTilingData()->GetCapacity(), 64U);
    EXPECT_FALSE(context_ascendc::OpTilingRegistry().LoadTilingLibrary("absent.so"));
}

TEST(Platform, ABlankOneKnowsOnlyWhatIsSet) {
    fe::PlatFormInfos chip = blank_chip();
    uint64_t bytes = 0;
    PlatformAscendC(&chip).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    EXPECT_EQ(bytes, 1000U);
    EXPECT_EQ(PlatformAscendC(&chip).GetCurNpuArch(), NpuArch::DAV_RESV);
    chip.SetPlatformRes("version", std::map<std::string, std::string>{{"Short_SoC_version", "Ascend950"}});
    EXPECT_EQ(PlatformAscendC(&chip).GetSocVersion(), platform_ascendc::SocVersion::ASCEND950);

    fe::PlatformInfo info;
    fe::OptionalInfo chosen;
    ASSERT_EQ(fe::PlatformInfoManager::Instance().GetPlatformInfoWithOutSocVersion(info, chosen), 0U);
    EXPECT_EQ(info.str_info.short_soc_version, "Ascend910B");
    EXPECT_EQ(info.soc_info.ai_core_cnt, 24U);
}

TEST(Tensors, OneStartsWithItsShapeAndItsDataMayFollow) {
    size_t bytes = 0;
    const auto room = gert::Tensor::CreateFollowing(3, ge::DT_INT64, bytes);
    auto* const tensor = reinterpret_cast<gert::Tensor*>(room.get());
    EXPECT_EQ(bytes, sizeof(gert::Tensor) + 24);
    EXPECT_EQ(tensor->GetAddr(), tensor + 1);
    EXPECT_EQ(static_cast<const void*>(&tensor->GetOriginShape()), tensor);
    gert::Shape shape{2, 3};
    EXPECT_EQ(gert::ExpandDimsType("0110").Expand(shape), ge::GRAPH_SUCCESS);
    EXPECT_EQ(shape, gert::Shape({2, 1, 1, 3}));
}

TEST(Graphs, ANodeShowsItsConstantsAndTheKindsOfItsAttributes) {
    const uint8_t value = 7;
    const ge::Tensor given(ge::TensorDesc(ge::Shape({1}), ge::FORMAT_ND, ge::DT_UINT8), &value, 1);
    ge::op::Identity node;
    node.set_input_x(ge::op::Const().set_attr_value(given)).SetAttr("sizes", {1.5F});
    ge::Tensor found;
    ASSERT_EQ(ge::Graph().AddNodeByOp(node).GetInputConstData(0, found), ge::GRAPH_SUCCESS);
    EXPECT_EQ(*found.GetData(), 7);
    EXPECT_EQ(node.GetAllAttrNamesAndTypes().at("sizes"), "VT_LIST_FLOAT");
}

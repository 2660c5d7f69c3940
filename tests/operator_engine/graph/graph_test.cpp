#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "ge/ge_api.h"
#include "ge/ge_ir_build.h"
#include "graph/array_ops.h"
#include "op_proto.h"
#include "tests/support/sandbox.h"

// Written by hand, with other names than the definitions in tests/operator_engine/aclnn have.
// clang-format off
namespace ge {
REG_OP(Scale)
    .INPUT(in, TensorType({DT_FLOAT, DT_INT32}))
    .OPTIONAL_INPUT(extra, TensorType({DT_FLOAT}))
    .OUTPUT(out, "T")
    .REQUIRED_ATTR(factor, Float)
    .ATTR(mode, String, "plain")
    .ATTR(unused, ListListInt, {{1, 2}, {}})
    .DATATYPE(T, TensorType::ALL())
    .OP_END_FACTORY_REG(Scale)
REG_OP(Pick).DYNAMIC_INPUT(x, Any).OUTPUT(y, Any).ATTR(step, Int, 1).OP_END_FACTORY_REG(Pick)
REG_OP(Repeat).INPUT(x, Any).OUTPUT(y, Any).REQUIRED_ATTR(times, Int).ATTR(add, Float, 0).OP_END_FACTORY_REG(Repeat)
REG_OP(Idle).INPUT(x, Any).OUTPUT(y, Any).OP_END_FACTORY_REG(Idle)
REG_OP(Nowhere).INPUT(x, Any).OUTPUT(y, Any).OP_END_FACTORY_REG(Nowhere)
}  // namespace ge
// clang-format on

namespace toprope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Dims = std::vector<int64_t>;
using Nodes = std::vector<ge::Operator>;
using Tensors = std::vector<ge::Tensor>;
namespace op = ge::op;

ge::TensorDesc desc(Dims shape, ge::DataType type = ge::DT_FLOAT) {
    return ge::TensorDesc(ge::Shape(std::move(shape)), ge::FORMAT_ND, type);
}

template <class T = float>
ge::Tensor tensor(const std::vector<T>& values, const Dims& shape = {}) {
    return {desc(shape.empty() ? Dims{std::ssize(values)} : shape, std::is_integral_v<T> ? ge::DT_INT32 : ge::DT_FLOAT),
            reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

template <class T = float>
std::vector<T> values_of(const ge::Tensor& result) {
    const auto* const first = reinterpret_cast<const T*>(result.GetData());
    const size_t count = result.GetSize() / sizeof(T);
    return {first, first + count};
}

op::Scale scaled(const char* name, const ge::Operator& source, float factor) {
    return op::Scale(name).set_input_in(source).set_attr_factor(factor);
}

class Graphs : public testing::Test {
protected:
    void SetUp() override {
        setenv("ASCEND_CUSTOM_OPP_PATH", PACKAGES, 1);
        ASSERT_EQ(ge::GEInitialize({{"ge.exec.deviceId", "0"}}), ge::SUCCESS);
    }
    void TearDown() override { EXPECT_EQ(ge::GEFinalize(), ge::SUCCESS); }

    // Returns the error message.
    std::string run(const ge::Graph& graph, const Tensors& given) {
        ge::GEGetErrorMsg();
        ++id;
        const bool ran = session.AddGraph(id, graph) == ge::SUCCESS && session.RunGraph(id, given, out) == ge::SUCCESS;
        std::string message = ge::GEGetErrorMsg();
        EXPECT_EQ(ran, message.empty());
        return message;
    }
    std::string run(const Nodes& inputs, const Nodes& outputs, const Tensors& given) {
        return run(ge::Graph("g").SetInputs(inputs).SetOutputs(outputs), given);
    }

    ge::Session session{std::map<std::string, std::string>()};
    uint32_t id = 0;
    op::Data x{"x"};
    Tensors out;
};

TEST_F(Graphs, ShapesPassThroughSeveralNodesAndChangeBetweenRuns) {
    x.update_input_desc_x(desc({-1, 2}));
    const auto deal = op::Deal("deal")
                          .set_input_x(scaled("double", x, 2))
                          .set_input_bias(op::Const("bias").set_attr_value(tensor({100.0F})))
                          .create_dynamic_output_y(2)
                          .set_attr_hands(2);
    const auto sum = op::Accumulate("sum").set_input_total(deal, "y0").set_input_step(deal, 1).set_attr_rate(3);
    ASSERT_EQ(run({x}, {sum, deal}, {tensor<float>({1, 2, 3, 4}, {2, 2})}), "");
    ASSERT_EQ(out.size(), 3U);
    EXPECT_THAT(values_of(out[0]), ElementsAre(102 + 3 * 104, 106 + 3 * 108));
    EXPECT_THAT(values_of(out[1]), ElementsAre(102, 106)) << "the update in place must not reach other readers";
    EXPECT_THAT(out[2].GetTensorDesc().GetShape().GetDims(), ElementsAre(2));
    std::thread([&] { EXPECT_EQ(session.RunGraph(id, {tensor<float>({5, 6}, {1, 2})}, out), ge::SUCCESS); }).join();
    EXPECT_THAT(values_of(out[0]), ElementsAre(110 + 3 * 112));
}

TEST_F(Graphs, AClassInALibraryLaunchesItsOwnKernels) {
    const auto repeated = [&](int64_t times) {
        return op::Repeat("repeat").set_input_x(scaled("before", x, 2)).set_attr_times(times).set_attr_add(0.5);
    };
    ASSERT_EQ(run({x}, {scaled("after", repeated(2), 10)}, {tensor<float>({1, 2})}), "");
    EXPECT_THAT(values_of(out.at(0)), ElementsAre(25, 45, 25, 45));
    EXPECT_THAT(ge::GEGetWarningMsgV2().GetString(), HasSubstr("as DT_FLOAT [2], and allocates DT_FLOAT [2, 2]"));
    EXPECT_THAT(run({x}, {repeated(-3)}, {tensor<float>({1})}),
                HasSubstr("Execute of Repeat failed: MallocOutputTensor"));
    EXPECT_THAT(run({x}, {op::Repeat().set_input_x(x)}, {}), HasSubstr("attribute 'times' is not set"));
    EXPECT_THAT(run({x}, {op::Idle().set_input_x(x)}, {tensor<float>({1})}),
                HasSubstr("did not call MallocOutputTensor"));
}

TEST_F(Graphs, TypesPassThroughAndTheLastNodeIsTheDefaultOutput) {
    const auto shaped = op::Reshape("shaped")
                            .set_input_x(scaled("a", x, 3))
                            .set_input_shape(op::Const().set_attr_value(tensor<int32_t>({-1, 1})));
    auto last = ge::OperatorFactory::CreateOperator("b", "Scale");
    last.SetInput("x", op::Identity().set_input_x(shaped)).SetAttr("factor", 2.0F).SetAttr("mode", "negate");
    ASSERT_EQ(run({x}, {}, {tensor<int32_t>({1, 2})}), "");
    EXPECT_EQ(out.at(0).GetDataType(), ge::DT_INT32);
    EXPECT_THAT(out[0].GetTensorDesc().GetShape().GetDims(), ElementsAre(2, 1));
    EXPECT_THAT(values_of<int32_t>(out[0]), ElementsAre(-6, -12));
}

TEST_F(Graphs, IndexesOrderTheInputsOnlyIfTheyAllDiffer) {
    op::Data y("y");
    const auto sum = op::Accumulate("sum").set_input_total(x).set_input_step(y);
    ASSERT_EQ(run({x, y}, {sum}, {tensor({1.0F}), tensor({20.0F})}), "");
    EXPECT_FLOAT_EQ(values_of(out[0]).at(0), 3);
    x.set_attr_index(1);
    ASSERT_EQ(run({x, y}, {sum}, {tensor({1.0F}), tensor({20.0F})}), "");
    EXPECT_FLOAT_EQ(values_of(out[0]).at(0), 20.1F);
}

TEST_F(Graphs, AShapeThatAKernelComputesReachesTheNextNode) {
    auto pick = op::Pick("pick").create_dynamic_input_x(3).set_dynamic_input_x(0, x);
    pick.set_dynamic_input_x(1, op::Const().set_attr_value(tensor({9.0F}))).set_dynamic_input_x(2, scaled("a", x, 5));
    const Nodes outputs{scaled("b", pick, 2)};
    EXPECT_THAT(run({x}, outputs, {tensor<float>({1, 2})}), HasSubstr("nothing gives the shape of its output 'y'"));
    pick.update_output_desc_y(desc({3}));
    ASSERT_EQ(run({x}, outputs, {tensor<float>({1, 2})}), "");
    EXPECT_THAT(values_of(out[0]), ElementsAre(4, 20));
}

TEST_F(Graphs, InferenceOverridesADescriptionAndWarns) {
    auto node = scaled("a", x, 2);
    node.update_output_desc_out(desc({7}));
    ASSERT_EQ(run({x}, {node}, {tensor<float>({1, 2})}), "");
    EXPECT_THAT(values_of(out[0]), ElementsAre(2, 4));
    EXPECT_THAT(ge::GEGetWarningMsg(), HasSubstr("described as DT_FLOAT [7], and is inferred as DT_FLOAT [2]"));
}

TEST_F(Graphs, AFaultyGraphIsRefusedWithItsNode) {
    const auto message = [&](const ge::Operator& output) { return run({x}, {output}, {tensor<float>({1, 2, 3})}); };
    auto deal = op::Deal("deal").set_input_x(x).create_dynamic_output_y(2);
    EXPECT_THAT(message(deal), HasSubstr("node 'deal' (Deal): its required attribute 'hands' is not set"));
    EXPECT_THAT(message(deal.set_attr_hands(2)), HasSubstr("node 'deal' (Deal): the shape inference of Deal failed"));
    EXPECT_THAT(message(scaled("a", deal, 1)), HasSubstr("its input 'in': node 'deal' (Deal) has 2 outputs"));
    EXPECT_THAT(message(op::Identity().set_input_x(deal, "z")), HasSubstr("no output 'z' among [y0, y1]"));
    EXPECT_THAT(message(op::Scale("a").set_attr_factor(1)), HasSubstr("(Scale): its input 'in' is not connected"));
    EXPECT_THAT(message(op::Nowhere("n").set_input_x(x)), HasSubstr("no package has an operator Nowhere"));
    EXPECT_THAT(message(scaled("a", op::Data("stray"), 1)), HasSubstr("'stray' (Data) is needed"));
    EXPECT_THAT(message(scaled("a", x, 1).SetInput("typo", x)), HasSubstr("no input 'typo' among [in, extra]"));
    EXPECT_THAT(message(scaled("a", x, 1).set_input_extra(x)), HasSubstr("no input in the place of 'extra'"));
    EXPECT_THAT(message(scaled("a", x, 1).SetAttr("mode", 3)),
                HasSubstr("'mode' of Scale is a String, and is given 3"));
    EXPECT_THAT(message(scaled("a", x, 0)), HasSubstr("node 'a' (Scale): the tiling of Scale failed: the factor is 0"));
    EXPECT_THAT(message(ge::Operator()), HasSubstr("an empty operator"));
    auto first = scaled("first", x, 1);
    const auto third = scaled("third", scaled("second", first, 1), 1);
    first.set_input_in(third);
    EXPECT_THAT(message(third), HasSubstr("cycle: third -> first -> second -> third"));
    first.set_input_in(x);
}

TEST_F(Graphs, InputsThatDoNotMatchAreRefused) {
    const auto sum = op::Accumulate("sum").set_input_total(x).set_input_step(x);
    EXPECT_THAT(run({x}, {sum}, {tensor<int32_t>({1})}), HasSubstr("Accumulate does not take (total: DT_INT32"));
    EXPECT_EQ(session.BuildGraph(id, {ge::Tensor(desc({4}))}), ge::SUCCESS);
    EXPECT_EQ(session.BuildGraph(id, {ge::Tensor(desc({4}, ge::DT_INT8))}), ge::FAILED);
    EXPECT_THAT(run({x}, {sum}, {}), HasSubstr("has 1 inputs, and is given 0"));
    EXPECT_THAT(run({x}, {sum}, {tensor<float>({1}, {2})}), HasSubstr("holds 4 bytes, and DT_FLOAT [2] takes 8"));
    ge::TensorDesc bounded = desc({-1});
    bounded.SetShapeRange({{1, 2}});
    x.update_output_desc_y(bounded);
    EXPECT_THAT(run({x}, {sum}, {tensor<float>({1, 2, 3})}), HasSubstr("described as DT_FLOAT [-1] within 1..2"));
    EXPECT_EQ(session.RemoveGraph(id), ge::SUCCESS);
    EXPECT_EQ(session.RunGraph(id, {}, out), ge::FAILED);
    EXPECT_THAT(ge::GEGetErrorMsg(), HasSubstr("has no graph"));
}

TEST_F(Graphs, ADumpShowsNodesEdgesAndAttributes) {
    const Sandbox sandbox;
    const std::string path = (sandbox.path() / "dump").string();
    const auto deal = op::Deal("deal").set_input_x(x);
    EXPECT_THAT(deal.get_attr_factors(), ElementsAre(0.5, 2));
    ASSERT_EQ(aclgrphDumpGraph(ge::Graph("g").SetInputs({x}), path.c_str(), path.size()), ge::GRAPH_SUCCESS);
    const auto dump = nlohmann::json::parse(sandbox.read("dump.txt"));
    EXPECT_EQ(dump.at("format_version"), 1);
    EXPECT_EQ(dump.at("nodes").at(1).at("inputs").at(0).at("from").at("node"), "x");
    EXPECT_EQ(dump["nodes"][1].at("attributes").at("factors"), nlohmann::json({0.5, 2}));
}

}  // namespace
}  // namespace toprope::test

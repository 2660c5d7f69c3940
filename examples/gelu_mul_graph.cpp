// GeluMul as a graph: toprope run gelu_mul_graph.cpp
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "all_ops.h"
#include "ge_api.h"

int main() {
    const std::vector<float> values = {0, 1, 2, 3, 4, 5, 6, 7};
    const ge::TensorDesc desc(ge::Shape({2, 4}), ge::FORMAT_ND, ge::DT_FLOAT);
    const ge::Tensor input(desc, reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(float));

    const ge::op::Data x("x");
    const auto y = ge::op::GeluMul("y").set_input_x(x).set_attr_approximate("tanh");
    ge::Graph graph(std::string("gelu_mul"));
    graph.SetInputs({x}).SetOutputs({y});

    if (ge::GEInitialize({{"ge.exec.deviceId", "0"}}) != ge::SUCCESS) return 1;
    ge::Session session({});
    std::vector<ge::Tensor> outputs;
    if (session.AddGraph(0, graph) != ge::SUCCESS || session.RunGraph(0, {input}, outputs) != ge::SUCCESS) {
        std::fprintf(stderr, "%s\n", ge::GEGetErrorMsg().c_str());
        return 1;
    }

    bool passed = outputs[0].GetTensorDesc().GetShape().GetDims() == std::vector<int64_t>{2, 2};
    const auto* const results = reinterpret_cast<const float*>(outputs[0].GetData());
    for (size_t i = 0; passed && i < 4; ++i) {
        const double left = values[i / 2 * 4 + i % 2];
        const double right = values[i / 2 * 4 + i % 2 + 2];
        const double gelu = left / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (left + 0.044715 * std::pow(left, 3))));
        passed = std::abs(results[i] - gelu * right) <= 1e-5 * gelu * right;
        std::printf("y[%zu] = %f\n", i, results[i]);
    }
    ge::GEFinalize();
    std::puts(passed ? "gelu_mul_graph: PASS" : "gelu_mul_graph: FAIL");
    return passed ? 0 : 1;
}

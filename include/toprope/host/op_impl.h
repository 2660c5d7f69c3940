// IMPL_OP and its kin, which register an operator's functions apart from its definition.
#pragma once

#include "graph/ascend_string.h"
#include "toprope/host/contexts.h"
#include "toprope/host/registration.h"
#include "toprope/host/standard_headers.h"

namespace gert {

enum TilingPlacement : uint8_t { TILING_ON_HOST, TILING_ON_AICPU };

class __attribute__((visibility("hidden"))) OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
    using KernelFunc = ge::graphStatus (*)(KernelContext*);

    // What the registry knows of an operator. Assumed from the uses: the reference has no page for it.
    struct OpImplFunctions {
        InferShapeKernelFunc infer_shape;
        InferShapeRangeKernelFunc infer_shape_range;
        InferDataTypeKernelFunc infer_datatype;
        TilingKernelFunc tiling;
        KernelFunc tiling_parse;
    };
    using OpImplFunctionsV2 = OpImplFunctions;

    explicit OpImplRegisterV2(const char* type) : type_(type) {}

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function) { return add(Role::InferShape, function); }
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc function) {
        return add(Role::InferShapeRange, function);
    }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) { return add(Role::InferDataType, function); }
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
                context->SetOutputDataType(i, context->GetInputDataType(0));
            return ge::GRAPH_SUCCESS;
        });
    }
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /*most_bytes*/ = 0) {
        return add(Role::Tiling, function);
    }
    template <class CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        void* (*const create)() = []() -> void* { return new CompileInfo(); };
        return add(Role::NewCompileInfo, create).add(Role::TilingParse, function);
    }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
        for (const int32_t input : inputs) add_text(toprope::HostText::ValueInput, std::to_string(input));
        return *this;
    }
    // Tiling runs on the host, wherever it may be placed.
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> /*places*/ = {}) {
        return InputsDataDependency(inputs);
    }

    using Role = toprope::HostFunction;
    template <class Function>
    OpImplRegisterV2& add(Role role, Function* function) {
        toprope::register_host_function(&toprope_this_library, type_.c_str(), role,
                                        reinterpret_cast<toprope::AnyFunction>(function), toprope::kContextLayout);
        return *this;
    }
    bool add_text(toprope::HostText role, const std::string& text) const {
        toprope::register_host_text(&toprope_this_library, type_.c_str(), role, text.c_str());
        return true;
    }

private:
    std::string type_;
};

using OpImplRegister = OpImplRegisterV2;
using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define IMPL_OP(type) static ::gert::OpImplRegisterV2 TOPROPE_REGISTRATION = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
// Tiling that would run on the device's CPU runs on the host.
#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)

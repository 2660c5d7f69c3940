#include "operator_engine/tensor.h"

#include <cstring>

#include "runtime/status.h"
#include "toprope/language/numbers.h"

namespace toprope::operators {
namespace {

template <class Visit>
auto with_type(ge::DataType type, Visit visit) {
    switch (type) {
        case ge::DT_FLOAT: return visit(float{});
        case ge::DT_FLOAT16: return visit(half{});
        case ge::DT_BF16: return visit(bfloat16_t{});
        case ge::DT_DOUBLE: return visit(double{});
        case ge::DT_BOOL: return visit(bool{});
        case ge::DT_INT8: return visit(int8_t{});
        case ge::DT_INT16: return visit(int16_t{});
        case ge::DT_INT32: return visit(int32_t{});
        case ge::DT_INT64: return visit(int64_t{});
        case ge::DT_UINT8: return visit(uint8_t{});
        case ge::DT_UINT16: return visit(uint16_t{});
        case ge::DT_UINT32: return visit(uint32_t{});
        case ge::DT_UINT64: return visit(uint64_t{});
        default: runtime::refuse(ACLNN_ERR_PARAM_INVALID, "a scalar of {} cannot be converted", type_name(type));
    }
}

template <class To>
To value_of(const Scalar& scalar) {
    return with_type(scalar.type, [&](auto value) {
        std::memcpy(static_cast<void*>(&value), scalar.bytes.data(), sizeof value);
        return static_cast<To>(value);
    });
}

Dims contiguous_strides(const Dims& shape) {
    Dims strides(shape.size(), 1);
    for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * std::max<int64_t>(shape[i], 1);
    return strides;
}

}  // namespace

Tensor Tensor::contiguous(ge::DataType type, Dims shape, void* address) {
    return Tensor{.type = type, .memory = std::make_shared<Memory>(Memory{address})}.viewed(std::move(shape));
}

Tensor Tensor::constant(ge::DataType type, Dims shape, std::string bytes) {
    Tensor tensor = contiguous(type, std::move(shape));
    tensor.memory->host_bytes = std::move(bytes);
    return tensor;
}

int64_t Tensor::elements() const {
    int64_t count = 1;
    for (const int64_t dim : shape) count *= dim;
    return count;
}

bool Tensor::is_contiguous() const {
    const Dims expected = contiguous_strides(shape);
    for (size_t i = 0; i < shape.size(); ++i) {
        if (shape[i] != 1 && strides[i] != expected[i]) return elements() == 0;
    }
    return true;
}

Tensor Tensor::viewed(Dims new_shape, Dims new_strides) const {
    Tensor view = *this;
    view.strides = new_strides.empty() ? contiguous_strides(new_shape) : std::move(new_strides);
    view.storage_shape = view.shape = std::move(new_shape);
    return view;
}

double Scalar::to_double() const { return value_of<double>(*this); }

int64_t Scalar::to_integer() const { return value_of<int64_t>(*this); }

Scalar Scalar::converted(ge::DataType to) const {
    if (to == type) return *this;
    return with_type(to, [&]<class T>(T /*zero*/) {
        if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
            return of(to, static_cast<T>(to_integer()));
        else
            return of(to, static_cast<T>(to_double()));
    });
}

bool is_plain(ge::Format format) {
    return format == ge::FORMAT_ND || format == ge::FORMAT_NCHW || format == ge::FORMAT_NHWC ||
           format == ge::FORMAT_DHWCN || format == ge::FORMAT_NCDHW || format == ge::FORMAT_NCL ||
           format == ge::FORMAT_NDHWC || format == ge::FORMAT_HWCN || format == ge::FORMAT_NC;
}

}  // namespace toprope::operators

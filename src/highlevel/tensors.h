// From the type-erased operands of a high-level call back to Ascend C.
#pragma once

#include <fmt/format.h>

#include "toprope/abi/composite.h"
#include "toprope/ascendc/basic.h"

namespace toprope::library {

template <class T>
AscendC::LocalTensor<T> typed(const abi::AnyTensor& tensor) {
    return {tensor.span, AscendC::TPosition::VECCALC};
}

// A Composite with typed temporaries and formatted refusals.
class Scope : public abi::Composite {
public:
    using Composite::Composite;

    template <class T>
    AscendC::LocalTensor<T> temporary(uint64_t elements) {
        return {scratch(bytes_of<T>(elements)), AscendC::TPosition::VECCALC};
    }

    template <class... Arguments>
    void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) const {
        if (!holds) refuse(fmt::format(problem, std::forward<Arguments>(arguments)...).c_str());
    }
};

}  // namespace toprope::library

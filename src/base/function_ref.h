// A callable that is only borrowed, so that passing one costs two words and no allocation.
#pragma once

#include <type_traits>
#include <utility>

namespace toprope {

template <class Signature>
class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
    FunctionRef() = default;

    template <class Callable>
        requires(std::is_invocable_r_v<Result, const Callable&, Parameters...>)
    FunctionRef(const Callable& callable)
        : callable_(&callable), call_([](const void* erased, Parameters... arguments) -> Result {
              return (*static_cast<const Callable*>(erased))(std::forward<Parameters>(arguments)...);
          }) {}

    explicit operator bool() const { return call_ != nullptr; }
    Result operator()(Parameters... arguments) const {
        return call_(callable_, std::forward<Parameters>(arguments)...);
    }

private:
    const void* callable_ = nullptr;
    Result (*call_)(const void*, Parameters...) = nullptr;
};

}  // namespace toprope

// What `<<<>>>`, the generated launch functions and ICPU_RUN_KF turn into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "toprope/abi/control.h"
#include "toprope/abi/launch.h"
#include "toprope/language/launcher_macro.h"
#include "toprope/language/spaces.h"

namespace toprope {

class LaunchConfig {
public:
    // The second argument is the size of the `extern __ubuf__` array. Older code passes a null pointer there.
    template <class Blocks, class Second = int>
    LaunchConfig(Site site, const char* name, Blocks blocks, [[maybe_unused]] Second second = 0,
                 void* stream = nullptr) {
        request_.entry.name = name;
        request_.blocks = static_cast<int64_t>(blocks);
        if constexpr (std::is_integral_v<Second>) request_.dynamic_ub_bytes = static_cast<uint64_t>(second);
        request_.stream = stream;
        request_.site = site;
#if defined(ASCENDC_CPU_DEBUG)
        request_.cpu_mode = true;
#endif
    }

    LaunchConfig& in_cpu_mode() {
        request_.cpu_mode = true;
        return *this;
    }

    LaunchConfig& called_from(const void* return_address) {
        request_.caller = return_address;
        return *this;
    }

    LaunchConfig& with_threads(abi::Dimensions grid, abi::Dimensions threads) {
        request_.grid = grid;
        request_.threads = threads;
        return *this;
    }

    const abi::LaunchRequest& request() const { return request_; }

private:
    abi::LaunchRequest request_{{}, nullptr, 0, 0, nullptr, Site(), false, nullptr};
};

// Arguments laid out as the members of a struct would be. They reach the cores as bytes, as on the chip.
template <class... Parameters>
class ArgumentPack {
public:
    template <class Callee>
    static abi::KernelEntry entry(const char* name, const Callee& callee) {
        return {name, &invoke<Callee>, &callee, sizeof callee, kLayout.parameters, kCount, kLayout.bytes};
    }

    template <class Callee>
    static int launch(const LaunchConfig& config, const Callee& callee, const Parameters&... arguments) {
        alignas(std::max_align_t) char bytes[kLayout.bytes + 1] = {};
        const void* const sources[] = {__builtin_addressof(arguments)..., nullptr};
        for (uint32_t i = 0; i != kCount; ++i) {
            __builtin_memcpy(bytes + kLayout.parameters[i].offset, sources[i], kLayout.parameters[i].bytes);
        }
        abi::LaunchRequest request = config.request();
        request.entry = entry(request.entry.name, callee);
        request.arguments = bytes;
        return abi::launch(request);
    }

private:
    static constexpr uint32_t kCount = sizeof...(Parameters);

    struct Layout {
        abi::KernelParameter parameters[kCount + 1];
        uint32_t bytes;
    };

    static constexpr Layout lay_out() {
        constexpr uint32_t kSizes[] = {sizeof(Parameters)..., 0};  // NOLINT(bugprone-sizeof-expression)
        constexpr uint32_t kAlignments[] = {alignof(Parameters)..., 1};
        constexpr bool kPointers[] = {std::is_convertible_v<Parameters, const volatile void*>..., false};
        Layout layout{};
        for (uint32_t i = 0; i != kCount; ++i) {
            const uint32_t offset = (layout.bytes + kAlignments[i] - 1) / kAlignments[i] * kAlignments[i];
            layout.parameters[i] = {offset, kSizes[i], kPointers[i] && kSizes[i] == sizeof(void*)};
            layout.bytes = offset + kSizes[i];
        }
        return layout;
    }

    static constexpr Layout kLayout = lay_out();

    template <class Callee, size_t... kIndex>
    static void call(const Callee& callee, [[maybe_unused]] const char* bytes, std::index_sequence<kIndex...>) {
        callee(*reinterpret_cast<const Parameters*>(bytes + kLayout.parameters[kIndex].offset)...);
    }

    template <class Callee>
    static void invoke(const void* callee, const char* bytes) {
        call(*static_cast<const Callee*>(callee), bytes, std::index_sequence_for<Parameters...>{});
    }
};

// For a kernel that its arguments select: an overload, a deduced template, or one with default arguments.
template <class Call>
struct DeducingLauncher {
    LaunchConfig config;
    Call call;

    template <class... Arguments>
    void operator()(Arguments... arguments) const {
        ArgumentPack<Arguments...>::launch(config, call, arguments...);
    }
};

// The host passes any pointer as void*, and knows no address spaces.
template <class Parameter, class Argument>
inline constexpr bool kTakesAsAddress = std::is_pointer_v<Parameter> && std::is_pointer_v<Argument> &&
#if defined(__TOPROPE_LAUNCH_FUNCTIONS__)
                                        true;
#else
                                        (std::is_void_v<std::remove_pointer_t<Argument>> ||
                                         std::is_convertible_v<Unplaced<Argument>, Unplaced<Parameter>>);
#endif

// In an ascendc_library, a launch takes a structure by address too, as aclrtlaunch_NAME does.
template <class Parameter, class Argument>
inline constexpr bool kTakesByAddress =
#if defined(__TOPROPE_LAUNCH_FUNCTIONS__)
    std::is_class_v<Parameter> && std::is_convertible_v<Argument, const std::decay_t<Parameter>*>;
#else
    false;
#endif

template <class Parameter, class Argument>
Parameter as_parameter(Argument& argument) {
    if constexpr (kTakesAsAddress<Parameter, std::decay_t<Argument>>)
        return placed<std::remove_pointer_t<Parameter>>(argument);
    else if constexpr (kTakesByAddress<Parameter, std::decay_t<Argument>>)
        return *argument;
    else
        return argument;
}

// For a kernel with one signature. Its other arguments convert exactly as in a call.
template <class Call, class... Parameters>
struct TypedLauncher {
    DeducingLauncher<Call> deducing;
    void (*kernel)(Parameters...);

    void operator()(Parameters... arguments) const {
        ArgumentPack<std::decay_t<Parameters>...>::launch(deducing.config, kernel, arguments...);
    }

    template <class... Arguments, std::enable_if_t<sizeof...(Arguments) != sizeof...(Parameters), int> = 0>
    void operator()(Arguments... arguments) const {
        deducing(arguments...);
    }

    template <class... Arguments, std::enable_if_t<sizeof...(Arguments) == sizeof...(Parameters), int> = 0,
              std::enable_if_t<!(... && std::is_convertible_v<Arguments&, Parameters>) &&
                                   (... && (std::is_convertible_v<Arguments&, Parameters> ||
                                            kTakesAsAddress<Parameters, std::decay_t<Arguments>> ||
                                            kTakesByAddress<Parameters, std::decay_t<Arguments>>)),
                               int> = 0>
    void operator()(Arguments&&... arguments) const {
        (*this)(as_parameter<Parameters>(arguments)...);
    }
};

// An argument with which a device pass instantiates a kernel, whose host pass gave it a `Host`.
template <class Host>
struct PointerStandIn {
    template <class T, std::enable_if_t<std::is_same_v<Unplaced<T*>, Host>, int> = 0>
    operator T*() const {
        return nullptr;
    }
};

template <class Host>
std::conditional_t<std::is_pointer_v<Host>, PointerStandIn<Host>, Host> stand_in() {
    __builtin_unreachable();
}

struct KernelAddress {
    template <class... Parameters>
    auto operator()(void (*kernel)(Parameters...)) const -> void (*)(Parameters...) {
        return kernel;
    }
};

template <class Call, class... Parameters>
TypedLauncher<Call, Parameters...> typed_launcher(const DeducingLauncher<Call>& rest, void (*kernel)(Parameters...)) {
    return {rest, kernel};
}

// `address` hands the kernel to a KernelAddress, which compiles only if the name means one function.
template <class Address, class Call>
auto launcher(const LaunchConfig& config, Address address, Call call) {
    const DeducingLauncher<Call> deducing{config, call};
    if constexpr (std::is_invocable_v<Address, KernelAddress>) {
        return typed_launcher(deducing, address(KernelAddress{}));
    } else {
        return deducing;
    }
}

// aclrtlaunch_NAME takes pointers as void*, and structures by address.
template <class Parameter, class Given>
Parameter from_launch_argument(Given given) {
    if constexpr (std::is_class_v<Parameter> || std::is_union_v<Parameter>) {
        return *static_cast<const Parameter*>(given);
    } else if constexpr (std::is_pointer_v<Parameter>) {
        return as_parameter<Parameter>(given);
    } else {
        return static_cast<Parameter>(given);
    }
}

template <class... Parameters, class... Given>
uint32_t launch_by_name(const LaunchConfig& config, void (*kernel)(Parameters...), Given... given) {
    return static_cast<uint32_t>(ArgumentPack<std::decay_t<Parameters>...>::launch(
        config, kernel, from_launch_argument<std::decay_t<Parameters>>(given)...));
}

// `kernel` must outlive the entry.
template <class... Parameters>
abi::KernelEntry entry_of(const char* name, void (*const& kernel)(Parameters...)) {
    return ArgumentPack<std::decay_t<Parameters>...>::entry(name, kernel);
}

}  // namespace toprope

// The rules of the language that C++ does not have. docs/language.md gives the basis of each.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#define TOPROPE_RULES(RULE)                       \
    RULE(HostCall, "host-call")                   \
    RULE(HostVariable, "host-variable")           \
    RULE(DeviceCall, "device-call")               \
    RULE(KernelCall, "kernel-call")               \
    RULE(KernelDeclaration, "kernel-declaration") \
    RULE(KernelParameter, "kernel-parameter")     \
    RULE(AddressSpace, "address-space")           \
    RULE(StandardLibrary, "standard-library")     \
    RULE(Heap, "heap")                            \
    RULE(Virtual, "virtual")                      \
    RULE(Typeid, "typeid")                        \
    RULE(Exceptions, "exceptions")                \
    RULE(Recursion, "recursion")                  \
    RULE(StackFrame, "stack-frame")               \
    RULE(Double, "double")                        \
    RULE(HalfArithmetic, "half-arithmetic")       \
    RULE(UnsignedCast, "unsigned-cast")           \
    RULE(Bfloat16Cast, "bfloat16-cast")           \
    RULE(Float8Arithmetic, "float8-arithmetic")   \
    RULE(HostNumber, "host-number")               \
    RULE(ScalarType, "scalar-type")               \
    RULE(Narrowing, "narrowing")                  \
    RULE(VectorParameter, "vf-parameter")         \
    RULE(VectorCall, "vf-call")                   \
    RULE(BuiltInLevel, "built-in-level")          \
    RULE(Lambda, "lambda")

namespace toprope::compiler {

#define TOPROPE_ROW(rule, name) rule,
enum class Rule : uint8_t { TOPROPE_RULES(TOPROPE_ROW) };
#undef TOPROPE_ROW
// As they follow -W and -Wno-.
#define TOPROPE_ROW(rule, name) std::string_view("ascendc-" name),
inline constexpr std::array kRuleNames{TOPROPE_RULES(TOPROPE_ROW)};
#undef TOPROPE_ROW

constexpr std::string_view name_of(Rule rule) { return kRuleNames[static_cast<size_t>(rule)]; }

enum class Level : char { Off = '-', Warning = 'w', Error = 'e' };

// The guide is silent on lambdas, so that rule only warns.
constexpr Level usual_level(Rule rule) { return rule == Rule::Lambda ? Level::Warning : Level::Error; }

class RuleLevels {
public:
    constexpr RuleLevels() {
        for (size_t i = 0; i < levels_.size(); ++i) levels_[i] = usual_level(static_cast<Rule>(i));
    }

    constexpr Level& operator[](Rule rule) { return levels_[static_cast<size_t>(rule)]; }
    constexpr Level operator[](Rule rule) const { return levels_[static_cast<size_t>(rule)]; }
    constexpr bool refuses(Rule rule) const { return (*this)[rule] == Level::Error; }
    constexpr bool are_all_off() const {
        return std::ranges::all_of(levels_, [](Level level) { return level == Level::Off; });
    }
    constexpr void switch_all_off() { levels_.fill(Level::Off); }

private:
    std::array<Level, kRuleNames.size()> levels_{};
};

}  // namespace toprope::compiler

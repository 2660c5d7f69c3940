#include "highlevel/math/elementwise_memory.h"

#include <algorithm>
#include <initializer_list>

namespace toprope::library::math {
namespace {

using abi::Type;
using abi::math::Elementwise;
using abi::math::Exact;
using abi::math::Formula;
using abi::math::Operand;

bool is_among(Formula formula, std::initializer_list<Formula> some) {
    return std::ranges::find(some, formula) != some.end();
}

uint64_t bytes_in(const Operand& operand, uint64_t elements) { return (elements * abi::bits_of(operand.type) + 7) / 8; }

void add_sources(CallMemory& memory, const Elementwise& operands) {
    add_operand(memory, Use::Read, operands.y ? "src0" : "src", operands.x, operands.count);
    add_operand(memory, Use::Read, "src1", operands.y, operands.count);
    add_operand(memory, Use::Read, "last source", operands.z, operands.count);
}

// The others can be computed within their destination, at least for one type.
bool needs_temporaries(Formula formula, const Elementwise& operands) {
    using enum Formula;
    if (formula == Exp) return operands.parameter != 0;
    return !is_among(formula, {Floor, Ceil, Round, Trunc, Frac, ClampMax, ClampMin, Axpy, Swish, SwiGLU, ReGlu});
}

}  // namespace

void add_operand(CallMemory& memory, Use use, const char* role, const Operand& operand, uint64_t elements) {
    if (memory.is_watched() && operand.form == Operand::Form::Tensor)
        memory.add_operand(use, role, operand.ref, bytes_in(operand, elements));
}

void use_memory(CallMemory& memory, Formula formula, const Elementwise& operands) {
    using enum Formula;
    if (!memory.is_watched()) return memory.take_temporaries();
    add_operand(memory, Use::Write, "dst", operands.dst, operands.count);
    if (formula == Axpy)
        add_operand(memory, Use::Read, "src", operands.x, operands.count);  // its other source is the destination
    else
        add_sources(memory, operands);
    if (!is_among(formula, {Round, Trunc, Gelu, FasterGelu, FasterGeluV2})) {
        const bool is_survived =
            memory.works_in_registers() || is_among(formula, {Sin, Cos, Tanh, Acosh, Log, Log2, Log10, Power, Erf,
                                                              Floor, Ceil, Sign, ClampMax, ClampMin, Sigmoid});
        memory.keep_apart(is_survived ? InPlace::Survived : InPlace::Harmful);
    }
    // Documented: of the logarithms, only Log2 of half needs any.
    if (formula == Log || formula == Log10 || (formula == Log2 && operands.dst.type != Type::F16)) return;
    memory.take_temporaries(
        Temporaries::as_large_as(needs_temporaries(formula, operands) ? bytes_in(operands.dst, operands.count) : 0));
}

// Before dav-3510 these are only Xor, and Power of integers.
void use_memory(CallMemory& memory, Exact operation, const Elementwise& operands) {
    if (!memory.is_watched()) return memory.take_temporaries();
    add_operand(memory, Use::Write, "dst", operands.dst, operands.count);
    add_sources(memory, operands);
    memory.keep_apart(memory.works_in_registers() || operation == Exact::Power ? InPlace::Survived : InPlace::Harmful);
    memory.take_temporaries(Temporaries::as_large_as(bytes_in(operands.dst, operands.count)));
}

// Documented: the others, and these on half, ignore isReuseSource.
void spend_source(const CallMemory& memory, Formula formula, const Elementwise& operands) {
    using enum Formula;
    if (operands.may_spend_source && operands.x.type == Type::F32 && needs_temporaries(formula, operands) &&
        is_among(formula, {Sin, Cos, Exp, Lgamma, Digamma}))
        memory.spend_source(operands.x.ref, bytes_in(operands.x, operands.count));
}

}  // namespace toprope::library::math

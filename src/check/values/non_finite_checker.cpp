#include "check/values/non_finite_checker.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/gate/names.h"
#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

using abi::Type;
namespace work = machine::work;

constexpr uint32_t exponent_mask(Type type) {
    return type == Type::F32 ? 0x7F80'0000 : type == Type::BF16 ? 0x7F80 : type == Type::F16 ? 0x7C00 : 0;
}

// Calls visit(address, is_nan) for each.
template <class Visit>
void for_each_non_finite(const TouchedBytes& touched, Type type, const Visit& visit) {
    const uint32_t exponent = exponent_mask(type);
    if (exponent == 0) return;
    const uint32_t size = abi::bits_of(type) / 8;
    const uint32_t fraction = (1U << static_cast<uint32_t>(std::countr_zero(exponent))) - 1;
    for (uint32_t index = 0; index < touched.count; ++index) {
        for (uint64_t at = 0; at + size <= touched.bytes; at += size) {
            uint32_t bits = 0;
            std::memcpy(&bits, touched.piece(index) + at, size);
            if ((bits & exponent) == exponent) visit(touched.piece(index) + at, (bits & fraction) != 0);
        }
    }
}

// None for bytes that the instruction only moves.
Type type_of(const Instruction& instruction, const TouchedBytes& touched, bool writes, machine::Core& core) {
    if (const auto* const vector = std::get_if<work::Vector>(&instruction.work)) {
        const bool is_choices =
            vector->lanes != nullptr && vector->lanes->choices && touched.ref.data == vector->lanes->choices.ref->data;
        return writes ? vector->record->dst.type : is_choices ? Type::None : vector->record->src0.type;
    }
    if (touched.type != Type::None || !instruction.is_atomic || instruction.pipe == Pipe::S) return touched.type;
    return static_cast<Type>(core.registers[abi::Register::AtomicType]);
}

}  // namespace

void NonFiniteChecker::start(machine::Core& core) {
    core_ = &core;
    births_.clear();
    results_.clear();
}

void NonFiniteChecker::on(const Instruction& instruction) {
    look_at_results();
    if (instruction.writes.empty()) return;
    last_ = {instruction.name, Where(instruction.site)};
    const bool computes = type_of(instruction, instruction.writes.front(), true, *core_) != Type::None;
    if (computes) await_results(instruction);
    if (!computes && instruction.trace) instruction.trace(*this);
    follow_movement(instruction);
}

void NonFiniteChecker::on(const machine::Stored& /*stored*/) { look_at_results(); }

void NonFiniteChecker::moved(const char* dst, const char* src, uint64_t bytes) {
    if (core_->space_of(src) == abi::Space::Global) return;
    const uint32_t begin = core_->offset_of(src);
    const auto end = static_cast<uint32_t>(begin + bytes);
    for (const auto& range : births_.overlapping(begin, end)) {
        const uint32_t first = std::max(range.begin, begin);
        moved_.push_back({dst + (first - begin), std::min(range.end, end) - first, range.value});
    }
}

void NonFiniteChecker::follow_movement(const Instruction& instruction) {
    for (const TouchedBytes& written : instruction.writes) {
        if (!is_watched(written) || is_global(written) || is_remote(*core_, written)) continue;
        for_each_piece(*core_, written, [&](const Interval& piece) {
            births_.erase(static_cast<uint32_t>(piece.begin), static_cast<uint32_t>(piece.end));
        });
    }
    const TouchedBytes& first = instruction.writes.front();
    for (const auto& [begin, bytes, birth] : std::exchange(moved_, {})) {
        if (first.allocation != nullptr)
            report(birth, *first.allocation, begin);
        else if (!is_global(first) && !is_remote(*core_, first))
            births_.assign(core_->offset_of(begin), core_->offset_of(begin + bytes), birth);
    }
}

void NonFiniteChecker::await_results(const Instruction& instruction) {
    inherited_.reset();
    const auto look_at_source = [&](const TouchedBytes& source, Type type) {
        if (!is_watched(source) || is_global(source)) return;
        for_each_non_finite(source, type, [&](const char* address, bool /*is_nan*/) {
            if (inherited_ && inherited_->call != nullptr) return;
            const auto known = births_.overlapping(core_->offset_of(address), core_->offset_of(address + 1));
            inherited_ = known.empty() ? Birth{} : known.front().value;
        });
    };
    for (const TouchedBytes& read : instruction.reads) look_at_source(read, type_of(instruction, read, false, *core_));
    const auto* const vector = std::get_if<work::Vector>(&instruction.work);
    for (const TouchedBytes& written : instruction.writes) {
        if (!is_watched(written) || written.use != TouchedBytes::Use::Values || is_remote(*core_, written)) continue;
        const Type type = type_of(instruction, written, true, *core_);
        if (vector != nullptr && abi::reads_destination(vector->record->op)) look_at_source(written, type);
        results_.emplace_back(written).type = type;
    }
}

void NonFiniteChecker::look_at_results() {
    for (const TouchedBytes& result : results_) {
        for_each_non_finite(result, result.type, [&](const char* address, bool is_nan) {
            const Birth birth = inherited_.value_or(Birth{last_.call, last_.where, result.type, is_nan});
            if (is_global(result)) return report(birth, *result.allocation, address);
            const uint32_t begin = core_->offset_of(address);
            births_.assign(begin, begin + abi::bits_of(result.type) / 8, birth);
        });
    }
    results_.clear();
}

void NonFiniteChecker::report(const Birth& birth, const machine::Allocation& allocation, const char* at) {
    if (birth.call == nullptr) return;
    findings_.add(Kind::NonFinite, birth.where, last_.where, [&] {
        const char* const remedy = birth.is_nan ? "look for 0 / 0, or the root or logarithm of a negative number"
                                   : birth.made_as == Type::F16
                                       ? "half ends at 65504: compute this step in float, or look for a division by 0"
                                       : "look for a division by 0, or scale the operands so that the result fits";
        return Finding{Kind::NonFinite, birth.where.place(),
                       fmt::format("{} makes {} in {} from finite tensors, which spoils {}", birth.call,
                                   birth.is_nan ? "a NaN" : "an infinity", machine::name_of(birth.made_as),
                                   machine::describe_global(allocation, at, 1)),
                       remedy}
            .with_note(last_.where.place(), fmt::format("stored here by {}", last_.call));
    });
}

}  // namespace toprope::check

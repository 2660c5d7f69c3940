#include "highlevel/call_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine/gate/client.h"

namespace toprope::library {

namespace client = machine::client;

Temporaries Temporaries::one_repeat_of(uint64_t bytes) { return {std::min<uint64_t>(bytes, abi::kRepeatBytes)}; }

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): most calls never fill `operands_`
CallMemory::CallMemory(const abi::HighLevelCall& call) : call_(call), is_watched_(client::is_watched(call.site)) {}

bool CallMemory::works_in_registers() const { return client::this_core(call_.site).architecture->has_extended_math; }

const CallMemory::Operand* CallMemory::operand_in(const char* data, uint64_t bytes) const {
    const Operand* const found =
        std::find_if(begin(), end(), [&](const Operand& operand) { return operand.overlaps(data, bytes); });
    return found != end() ? found : nullptr;
}

void CallMemory::keep_apart(InPlace in_place, std::string_view result_role, std::string_view source_role) const {
    for (const Operand& result : *this) {
        if (result.use != Use::Write || (!result_role.empty() && result_role != result.role)) continue;
        for (const Operand& source : *this) {
            if (source.use != Use::Read || !source.overlaps(result.data, result.bytes) ||
                (!source_role.empty() && source_role != source.role))
                continue;
            const bool is_survived = in_place == InPlace::Survived && (result.holds(source) || source.holds(result));
            const auto describe = [&] {
                const char* const ub = client::this_core(call_.site).on_chip;
                return fmt::format("{}'s {} at UB byte {} overlaps its {} at UB byte {}, which the reference forbids{}",
                                   call_.name, result.role, result.data - ub, source.role, source.data - ub,
                                   is_survived ? ", although shipped operators do so" : "");
            };
            client::note_misuse(Kind::BadParameter, is_survived ? Severity::Warning : Severity::Error, call_.site,
                                describe, "write the result to another tensor");
        }
    }
}

void CallMemory::report_too_small(uint64_t bytes, uint64_t least_bytes) const {
    const auto describe = [&] {
        return fmt::format("{} needs at least {} bytes for its temporaries, and {} {}", call_.name, least_bytes,
                           call_.temporary ? "its temporary buffer has" : "the buffers leave it only", bytes);
    };
    client::note_misuse(Kind::BufferOverflow, Severity::Error, call_.site, describe,
                        call_.temporary ? "take the size from the call's GetXxxMaxMinTmpSize on the host"
                                        : "without a sharedTmpBuffer it takes what InitBuffer has left of UB: leave "
                                          "what its GetXxxMaxMinTmpSize asks for, or pass a buffer");
}

void CallMemory::report_overlaid(const Operand& operand, bool is_certain) const {
    const auto describe = [&] {
        return fmt::format("{} {} its temporaries in {}, where its {} lies at UB byte {}", call_.name,
                           is_certain ? "keeps" : "may keep", call_.temporary ? "sharedTmpBuffer" : "free UB",
                           operand.role, operand.data - client::this_core(call_.site).on_chip);
    };
    client::note_misuse(Kind::BadParameter, is_certain ? Severity::Error : Severity::Warning, call_.site, describe,
                        !call_.temporary ? "take the operand from InitBuffer, or pass a sharedTmpBuffer"
                        : is_certain     ? "give the temporaries a buffer of their own"
                                         : "end sharedTmpBuffer before the operand, with SetSize or GetWithOffset");
}

void CallMemory::overwrite(const abi::Ref& ref, uint64_t bytes, const char* role) const {
    machine::TouchedBytes written{
        .ref = ref, .space = abi::Space::UB, .role = role, .bytes = bytes, .use = machine::TouchedBytes::Use::Scratch};
    client::perform({call_.name, call_.site, abi::Pipe::V, {}, {&written, 1}}, [] {});
}

void CallMemory::take_temporaries(Temporaries needs) const {
    const char* const role = call_.temporary ? "sharedTmpBuffer" : "its temporaries";
    // Assumed: a call that is given a buffer overwrites its start, whatever else it does.
    const uint64_t start_bytes = std::min(call_.temporary.span.bytes, abi::kRepeatBytes);
    if (!is_watched_) {
        if (start_bytes != 0)
            client::check_bounds({call_.temporary.span.ref, abi::Space::UB, role, start_bytes}, "writes", call_.name,
                                 call_.site);
        return;
    }
    if (works_in_registers()) needs.least_bytes = needs.used_bytes = 0;
    const std::optional<abi::Span> room = call_.temporary ? call_.temporary.span : client::free_ub(call_.site);
    if (!room) return;
    if (room->bytes < needs.least_bytes) report_too_small(room->bytes, needs.least_bytes);
    const uint64_t used_bytes = std::max(start_bytes, std::min<uint64_t>(room->bytes, needs.used_bytes));
    if (used_bytes == 0) return;
    if (const Operand* const overlaid = operand_in(room->ref.data, used_bytes)) {
        if (!needs.may_overlay_operands) report_overlaid(*overlaid, true);
        return;
    }
    overwrite(room->ref, used_bytes, role);
    if (!call_.temporary || needs.may_overlay_operands) return;
    if (const Operand* const reached = operand_in(room->ref.data, room->bytes)) report_overlaid(*reached, false);
}

void CallMemory::spend_source(const abi::Ref& source, uint64_t bytes) const {
    if (!is_watched_ || bytes == 0 || works_in_registers()) return;
    const auto is_result_there = [&](const Operand& operand) {
        return operand.use == Use::Write && operand.overlaps(source.data, bytes);
    };
    if (std::none_of(begin(), end(), is_result_there)) overwrite(source, bytes, "the source that it reuses");
}

}  // namespace toprope::library

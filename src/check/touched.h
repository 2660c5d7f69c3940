// What the checks ask of the bytes that an instruction touches.
#pragma once

#include "check/races/access_log.h"
#include "machine/core.h"

namespace toprope::check {

using machine::Instruction;
using machine::TouchedBytes;

inline bool is_global(const TouchedBytes& touched) { return touched.space == abi::Space::Global; }

// A constant in the program is nobody's to write, and always defined.
inline bool is_watched(const TouchedBytes& touched) {
    return touched.bytes != 0 && touched.count != 0 && (!is_global(touched) || touched.allocation != nullptr);
}

// In the memory of another core of the block.
inline bool is_remote(const machine::Core& core, const TouchedBytes& touched) {
    return !is_global(touched) && !machine::has_space(core, touched.space);
}

// What the offsets in its memory count from.
inline const char* base_of(const machine::Core& core, const TouchedBytes& touched) {
    return is_global(touched) ? touched.allocation->data : core.local.ub;
}

// From the first piece to the last.
template <bool kIsPlain = false>
Interval span_of(const machine::Core& core, const TouchedBytes& touched) {
    const auto begin = static_cast<uint64_t>(touched.ref.data - base_of(core, touched));
    return {begin, begin + (kIsPlain ? 0 : (touched.count - 1) * touched.pitch) + touched.bytes};
}

// Calls visit(touched, writes) for the reads, then for the writes.
template <bool kIsPlain, class Visit>
void for_each_touched(const Instruction& instruction, const Visit& visit) {
    if constexpr (kIsPlain) {
        visit(instruction.reads[0], false);
        if (instruction.reads.size() == 2) visit(instruction.reads[1], false);
        visit(instruction.writes[0], true);
    } else {
        for (const TouchedBytes& read : instruction.reads) visit(read, false);
        for (const TouchedBytes& written : instruction.writes) visit(written, true);
    }
}

inline bool has_gaps(const TouchedBytes& touched) { return touched.count > 1 && touched.pitch > touched.bytes; }

// Calls visit(offsets) for each piece. Those that touch or overlap are one.
template <class Visit>
void for_each_piece(const machine::Core& core, const TouchedBytes& touched, const Visit& visit) {
    const Interval all = span_of(core, touched);
    if (!has_gaps(touched)) return visit(all);
    for (uint64_t begin = all.begin; begin < all.end; begin += touched.pitch)
        visit(Interval{begin, begin + touched.bytes});
}

// The one element of the scalar unit's load or store.
inline const TouchedBytes& element_of(const Instruction& access) {
    return (access.writes.empty() ? access.reads : access.writes).front();
}

inline Where where_of(const Instruction& access, const machine::work::Element& how) {
    return access.name != nullptr ? Where(access.site) : Where::in_kernel(how.pointer_at);
}

}  // namespace toprope::check

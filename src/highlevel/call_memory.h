// What a high-level call does to UB on the chip, beyond its results. Our own temporaries lie outside UB, so this
// changes no byte: it tells the observers, and costs a test of a flag while there are none.
#pragma once

#include <array>
#include <string_view>

#include "toprope/abi/composite.h"

namespace toprope::library {

enum class Use : uint8_t { Read, Write };

// For a result that the reference wants apart from a source.
enum class InPlace : uint8_t {
    Harmful,
    Survived,  // shipped operators put one within the other, so that is only a warning
};

// The reference gives no sizes, so these are what its algorithms and its host functions' contracts make certain. They
// never exceed what our host functions return. Zeros stand for a call that may need none.
struct Temporaries {
    uint64_t least_bytes = 0;
    uint64_t used_bytes = least_bytes;  // given the room
    bool may_overlay_operands = false;

    // Documented: a call works on a repeat at a time or more. Assumed: a shorter source needs only its own size.
    static Temporaries one_repeat_of(uint64_t bytes);
    static Temporaries as_large_as(uint64_t bytes) { return {one_repeat_of(bytes).least_bytes, bytes}; }
};

class CallMemory {
public:
    explicit CallMemory(const abi::HighLevelCall& call);

    bool is_watched() const { return is_watched_; }
    void add_operand(Use use, const char* role, const abi::Ref& ref, uint64_t bytes) {
        if (is_watched_ && bytes != 0) operands_.at(count_++) = {ref.data, bytes, role, use};
    }

    // The rest come after the operands. An empty role stands for every result, or for every source.
    void keep_apart(InPlace in_place, std::string_view result_role = {}, std::string_view source_role = {}) const;
    // From sharedTmpBuffer, or else from the UB that no buffer has.
    void take_temporaries(Temporaries needs = {}) const;
    // For a source that the user has allowed the call to overwrite.
    void spend_source(const abi::Ref& source, uint64_t bytes) const;

    // Assumed: on dav-3510, which has vector registers, no call is certain to need memory.
    bool works_in_registers() const;

private:
    struct Operand {
        const char* data;
        uint64_t bytes;
        const char* role;
        Use use;

        bool overlaps(const char* other, uint64_t length) const {
            return data < other + length && other < data + bytes;
        }
        bool holds(const Operand& other) const {
            return data <= other.data && other.data + other.bytes <= data + bytes;
        }
    };
    static constexpr size_t kMostOperands = 12;

    const Operand* begin() const { return operands_.data(); }
    const Operand* end() const { return operands_.data() + count_; }
    const Operand* operand_in(const char* data, uint64_t bytes) const;
    void report_too_small(uint64_t bytes, uint64_t least_bytes) const;
    void report_overlaid(const Operand& operand, bool is_certain) const;
    void overwrite(const abi::Ref& ref, uint64_t bytes, const char* role) const;

    const abi::HighLevelCall& call_;
    bool is_watched_;
    size_t count_ = 0;
    std::array<Operand, kMostOperands> operands_;
};

}  // namespace toprope::library

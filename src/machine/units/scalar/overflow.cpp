#include "machine/units/scalar/overflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "base/symbolize.h"
#include "machine/call_paths.h"
#include "machine/gate/client.h"
#include "machine/report.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::machine {
namespace {

using abi::IntegerOp;
using abi::IntegerRole;
using abi::IntegerStep;
__extension__ using Exact = __int128;

// A mark is the number that was meant, above the number of the overflow that spoilt it.
constexpr unsigned kOverflowBits = 16;
constexpr int64_t kMostMeant = INT64_MAX >> kOverflowBits;

uint64_t mark_of(Exact meant, uint16_t overflow) {
    return static_cast<uint64_t>(std::clamp<Exact>(meant, -kMostMeant, kMostMeant)) << kOverflowBits | overflow;
}
int64_t meant_by(uint64_t mark) { return static_cast<int64_t>(mark) >> kOverflowBits; }

// The latest one at its place.
struct Overflow {
    const void* return_address;
    CallPath path;
    IntegerStep step;
    Exact left;
    Exact right;
    Exact meant;
    int64_t result;
};

// A core never changes thread, and nor do its marks.
class Overflows {
public:
    // From 1, or 0 if there is no room.
    uint16_t add(const Overflow& overflow) {
        uint16_t& number = numbers_[{overflow.return_address, overflow.path}];
        if (number != 0) {
            all_[number - 1] = overflow;
        } else if (all_.size() < UINT16_MAX) {
            all_.push_back(overflow);
            number = static_cast<uint16_t>(all_.size());
        }
        return number;
    }

    const Overflow& behind(uint64_t mark) const { return all_[static_cast<uint16_t>(mark) - 1]; }

private:
    std::map<std::pair<const void*, CallPath>, uint16_t> numbers_;
    std::vector<Overflow> all_;
};

thread_local Overflows overflows;

// Its address is the key under which a core keeps where its first reported overflow happened.
const char kFirstOverflow = 0;

Exact as_unsigned(int64_t value, unsigned bits) { return static_cast<uint64_t>(value) << (64 - bits) >> (64 - bits); }

bool holds(int64_t value, unsigned bits, Exact meant) { return meant == value || meant == as_unsigned(value, bits); }

// Generated code does not say whether an unsigned operand came from a negative number. One near the top is taken to.
Exact read(int64_t value, uint64_t mark, const IntegerStep& step) {
    if (mark != 0) return meant_by(mark);
    constexpr int64_t kLeastNegative = -(int64_t{1} << 30U);
    return step.is_signed || step.bits != 32 || value >= kLeastNegative ? value : as_unsigned(value, step.bits);
}

bool is_spoilt(int64_t value, uint64_t mark, const IntegerStep& step) {
    return mark != 0 && (step.is_signed ? meant_by(mark) != value : !holds(value, step.bits, meant_by(mark)));
}

Exact compute(IntegerOp op, Exact left, Exact right) {
    switch (op) {
        case IntegerOp::Add: return left + right;
        case IntegerOp::Subtract: return left - right;
        case IntegerOp::Multiply: return left * right;
        case IntegerOp::Divide: return left / right;
        case IntegerOp::Align: return left & right;
        default: return left;
    }
}

bool drops_bits_on_purpose(const IntegerStep& step, Exact left, Exact right, uint64_t spoilt_mark) {
    // To divide by so much leaves only the top bits, which is how a hash is brought into range.
    if (step.op == IntegerOp::Divide) return right <= 0 || right > UINT16_MAX;
    // Too large for a mark, and so for any memory.
    if (spoilt_mark != 0 && std::abs(meant_by(spoilt_mark)) == kMostMeant)
        return overflows.behind(spoilt_mark).step.bits < 64;
    if (step.op != IntegerOp::Cut) return false;
    if (spoilt_mark != 0) return step.result_bits < 32 && overflows.behind(spoilt_mark).step.op != IntegerOp::Cut;
    // No offset is as large as an address or a 64-bit hash. Just below 2^32 lies what was negative when it was widened.
    constexpr Exact kWord = Exact{1} << 32U;
    return left >= kWord << 8U || (step.result_bits < 32 && left < kWord && left >= kWord / 4 * 3);
}

std::string describe(const Overflow& overflow) {
    const IntegerStep& step = overflow.step;
    const bool stays_positive = overflow.meant != as_unsigned(overflow.result, step.result_bits) && !step.is_signed;
    const Exact result = stays_positive ? as_unsigned(overflow.result, step.result_bits) : overflow.result;
    if (step.op == IntegerOp::Cut)
        return fmt::format("{} is cut to {} bits, and becomes {}", overflow.meant, step.result_bits, result);
    const char* const sign = step.op == IntegerOp::Add ? "+" : step.op == IntegerOp::Subtract ? "-" : "*";
    return fmt::format("{} {} {} is {}, which overflows {}{} bits and becomes {}", overflow.left, sign, overflow.right,
                       overflow.meant, step.is_signed ? "a signed integer's " : "", step.bits, result);
}

const char* remedy_for(const IntegerStep& step, IntegerRole role) {
    if (step.op != IntegerOp::Cut) {
        return step.bits == 64 ? "check the operands: no offset or length is this large"
                               : "compute it in 64 bits: cast an operand to int64_t, since a cast of the result comes "
                                 "too late";
    }
    return role == IntegerRole::Offset ? "keep it in a wider type"
                                       : "keep it in a wider type; where the parameter itself is too narrow, split the "
                                         "work into several calls";
}

bool is_mistake(const IntegerStep& step, IntegerRole role) {
    // The quotient of a negative unsigned number is marked only to excuse what follows: `((n - 1) / 8 + 1) * 8` wraps
    // to the right answer for an `n` of zero.
    if (step.op == IntegerOp::Divide) return false;
    // A byte of data indexes a table on purpose, and so does half a word.
    return step.op != IntegerOp::Cut || role != IntegerRole::Offset || step.result_bits == 32 ||
           (step.result_bits == 16 && step.cuts_formula);
}

}  // namespace

void blame_overflow(const Core& core, Finding& finding) {
    for (const auto& [key, kept] : core.block_locals) {
        if (key != &kFirstOverflow || finding.kind != Kind::OutOfBounds) continue;
        finding.notes.push_back({place_of(*static_cast<const Site*>(kept.get())), "an integer overflowed here"});
        finding.remedy = "fix that overflow first: it has spoilt an offset or a length on this core";
    }
}

}  // namespace toprope::machine

uint64_t toprope_follow_integer(uint64_t packed_step, int64_t left, uint64_t left_mark, int64_t right,
                                uint64_t right_mark, int64_t result) noexcept {
    using namespace toprope::machine;
    if (running_core == nullptr) return 0;
    const auto step = std::bit_cast<IntegerStep>(packed_step);
    const Exact meant_left = read(left, left_mark, step);
    const Exact meant_right = read(right, right_mark, step);
    const uint64_t spoilt = is_spoilt(left, left_mark, step)     ? left_mark
                            : is_spoilt(right, right_mark, step) ? right_mark
                                                                 : 0;
    if (drops_bits_on_purpose(step, meant_left, meant_right, spoilt)) return 0;
    const Exact meant = compute(step.op, meant_left, meant_right);
    if (meant == result) return 0;
    if (spoilt != 0) return mark_of(meant, static_cast<uint16_t>(spoilt));
    // A core that has no work often computes a negative length in unsigned numbers, and never uses it.
    if (!step.may_overflow || (meant < 0 && !step.is_signed && step.op != IntegerOp::Divide)) return 0;
    // A number that fits only without a sign is marked too, since it is lost if it is widened with one.
    const uint16_t number =
        overflows.add({__builtin_return_address(0), running_path, step, meant_left, meant_right, meant, result});
    return number == 0 ? 0 : mark_of(meant, number);
}

void toprope_use_integer(const char* what, uint64_t packed_role, uint64_t bits, int64_t value, uint64_t mark,
                         int64_t pieces) noexcept {
    using namespace toprope;
    using namespace toprope::machine;
    Core* const core = running_core;
    if (core == nullptr || !core->observers.hears<Misuse>()) return;
    const auto role = static_cast<IntegerRole>(packed_role);
    const Overflow& overflow = overflows.behind(mark);
    if (holds(value, static_cast<unsigned>(bits), meant_by(mark)) || !is_mistake(overflow.step, role) || pieces == 0 ||
        pieces == 1)
        return;
    // Kernels fill in strides that their calls never step by.
    const bool may_be_unused = role == IntegerRole::Stride && pieces < 0 && overflow.step.op == IntegerOp::Cut;
    const Site site = Site::of_call(overflow.return_address);
    const void* const use = __builtin_return_address(0);
    const auto explain = [&] {
        return Finding{Kind::IntegerOverflow, place_of(site), describe(overflow), remedy_for(overflow.step, role)}
            .with_note(place_of_call(use), fmt::format("the result reaches {} here", what));
    };
    const CallPath path = std::exchange(running_path, overflow.path);
    core->observers.tell(
        Misuse{Kind::IntegerOverflow, site, explain, Site(), may_be_unused ? Severity::Warning : Severity::Error});
    running_path = path;
    if (may_be_unused) return;
    if (std::shared_ptr<void>& first = client::block_local(&kFirstOverflow, site); !first)
        first = std::make_shared<Site>(site);
}

// All that orders the pipes of one core is a release and an acquire: what `from` had been given before the release has
// finished before what `to` is given after the acquire. Flags, queues, mutexes and barriers only choose the two ends.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::machine {

inline constexpr uint32_t kMostEventIds = 8;
inline constexpr uint32_t kMutexCount = 32;

struct Handover {
    enum class Cause : uint8_t {
        Flag,
        Filled,   // a queue's buffer, from EnQue to DeQue
        Emptied,  // from FreeTensor to AllocTensor
        Mutex,
        Barrier,
        Compiler,  // automatic synchronisation
        Hardware,  // a unit keeps the order by itself, piece by piece
    };

    // An acquire takes the last release with its token. There may have been none.
    static constexpr uint32_t kOrdersNothing = 0;
    static constexpr uint32_t kFirstAtOnce = 1;
    static constexpr uint32_t kFirstFlag = kFirstAtOnce + abi::kPipeCount;
    static constexpr uint32_t kFirstMutex = kFirstFlag + abi::kPipeCount * abi::kPipeCount * kMostEventIds;
    static constexpr uint32_t kFirstBuffer = kFirstMutex + abi::kPipeCount * kMutexCount;

    abi::Pipe from;  // Pipe::All stands for every pipe
    abi::Pipe to;    // the scalar unit issues every instruction, so what it acquires holds for every pipe
    Cause cause;
    uint32_t token;
    Site site;  // none where the user did not ask for it

    // For an acquire that follows its release directly.
    static Handover at_once(abi::Pipe from, abi::Pipe to, Cause cause, Site site) {
        return {from, to, cause, kFirstAtOnce + static_cast<uint32_t>(from), site};
    }

    static Handover flag(abi::Pipe from, abi::Pipe to, uint32_t id, Site site) {
        const auto route = static_cast<uint32_t>(from) * uint32_t{abi::kPipeCount} + static_cast<uint32_t>(to);
        return {from, to, Cause::Flag, kFirstFlag + route * kMostEventIds + id, site};
    }
    uint32_t flag_id() const { return (token - kFirstFlag) % kMostEventIds; }

    // Documented: a mutex does not order a pipe against itself.
    static Handover mutex(abi::Pipe from, abi::Pipe to, uint32_t id, Site site) {
        const uint32_t token = kFirstMutex + id * uint32_t{abi::kPipeCount} + static_cast<uint32_t>(from);
        return {from, to, Cause::Mutex, from == to ? kOrdersNothing : token, site};
    }

    // Documented: nor does a queue.
    static Handover buffer(abi::Pipe from, abi::Pipe to, Cause cause, uint16_t slot, Site site) {
        const uint32_t token = kFirstBuffer + 2U * slot + (cause == Cause::Filled ? 0 : 1);
        return {from, to, cause, from == to ? kOrdersNothing : token, site};
    }
    uint16_t buffer_slot() const { return static_cast<uint16_t>((token - kFirstBuffer) / 2); }
};

struct Release : Handover {};
struct Acquire : Handover {};

}  // namespace toprope::machine

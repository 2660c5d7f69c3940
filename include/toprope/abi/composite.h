// High-level calls. Their headers only describe the call; src/highlevel/ carries it out with basic instructions.
#pragma once

#include "toprope/abi/buffers.h"

namespace toprope::abi {

// A LocalTensor whose element type is a value. An absent one has no type.
struct AnyTensor {
    Span span{};
    Type type = Type::None;

    explicit operator bool() const { return type != Type::None; }
};

// What the user wrote, and where.
struct HighLevelCall {
    const char* name;
    Site site;
    AnyTensor temporary{};  // sharedTmpBuffer, if the call has one
};

// While this exists, the core's instructions are reported as the user's call, are ordered as automatic
// synchronisation orders them, and start from the normal mask mode. Within another, the outer one's call holds.
class TOPROPE_API Composite {
public:
    explicit Composite(const HighLevelCall& call);
    ~Composite();
    Composite(const Composite&) = delete;
    Composite& operator=(const Composite&) = delete;

    // Vector memory for temporaries, which lasts as long as this. The reference does not say how much the chip's
    // library takes, so it lies outside the user's UB.
    static constexpr uint32_t kScratchBytes = 768 * 1024;
    Span scratch(uint64_t bytes);

    // Stops the core, as for any bad parameter. The message follows the call's name.
    [[noreturn]] void refuse(const char* problem, const char* remedy = "") const;
    // False on the cube core of a mixed kernel, which skips vector work.
    bool has_vector_unit() const;

private:
    HighLevelCall call_;
    const HighLevelCall* outer_;
    uint32_t scratch_mark_;
    bool was_auto_sync_;
    uint64_t counter_mode_;
    uint64_t mask_[2];
};

}  // namespace toprope::abi

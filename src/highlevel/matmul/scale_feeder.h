// Brings the MX scales of a base block through L1 to their place beside the block in L0A or L0B.
#pragma once

#include "highlevel/matmul/buffering.h"
#include "highlevel/matmul/geometry.h"

namespace toprope::matmul {

// Assumed: scales come a base block at a time, whatever the tiling's mxTypePara asks for.
class ScaleFeeder {
public:
    ScaleFeeder(Role role, Release& l1_release) : role_(role), l1_(l1_release) {}

    void plan(const Matmul& matmul);
    int64_t l1_bytes() const { return kBuffers * buffer_bytes_; }
    void place(Ref l1) { l1_.reset(l1, kBuffers, buffer_bytes_); }

    void feed(Ref block, const View& scales, Range side, Range k, const abi::HighLevelCall& call);

private:
    static constexpr int64_t kBuffers = 2;

    Role role_;
    int64_t buffer_bytes_ = 0;
    Ring l1_;
};

}  // namespace toprope::matmul

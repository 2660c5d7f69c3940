// Brings the base blocks of A or B through L1 into L0A or L0B.
#pragma once

#include "highlevel/matmul/scale_feeder.h"

namespace toprope::matmul {

class Feeder {
public:
    Feeder(Role role, Release& l1_release, Release& l0_release)
        : role_(role), l1_(l1_release), l0_(l0_release), scales_(role, l1_release) {}

    // Sizes the buffers for the object's tiling. `place` then says where they are, and empties them.
    void plan(const Matmul& matmul, int64_t l0_capacity);
    int64_t l1_bytes() const { return l1_count_ * (step_bytes_ + index_bytes_) + scales_.l1_bytes(); }
    int64_t l0_bytes() const { return l0_count_ * block_bytes_; }
    void place(Ref l1, Ref l0);

    // Returns the block in L0. Call `used` after the product that reads it.
    Ref feed(const Matmul& matmul, const View& source, const View& scales, Range side, Range k,
             const abi::HighLevelCall& call);
    void used() { l0_.used(); }

private:
    View stage(const Matmul& matmul, const View& source, Range side, Range k, const abi::HighLevelCall& call);
    void fill_step(const Matmul& matmul, const View& source, const View& step, Range side, Range k,
                   const abi::HighLevelCall& call) const;
    void load_block(const Matmul& matmul, Ref block, const View& staged, int64_t side, int64_t k,
                    const abi::HighLevelCall& call) const;
    View corner(const View& view, int64_t side, int64_t k) const {
        return factor_.is_k_inner ? view.from(side, k) : view.from(k, side);
    }

    Role role_;
    Factor factor_{};
    int64_t k_divisor_ = 1;  // a sparse matrix stores half of K
    int64_t step_side_ = 0;  // what one copy brings to L1
    int64_t step_k_ = 0;
    int64_t step_bytes_ = 0;
    int64_t index_bytes_ = 0;
    int64_t block_bytes_ = 0;
    int64_t l1_count_ = 0;
    int64_t l0_count_ = 0;
    Ref indices_;  // of the block that `stage` returned
    Ring l1_;
    Ring l0_;
    ScaleFeeder scales_;
};

}  // namespace toprope::matmul

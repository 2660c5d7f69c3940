// The cube core's side of Matmul. All the objects that a core works for share its one engine, and so its buffers.
#pragma once

#include <map>
#include <optional>

#include "highlevel/matmul/feeder.h"

namespace toprope::matmul {

class Engine {
public:
    // Makes the buffers this object's, which is called `name` for as long as it lives. They keep what they hold if it
    // had them last and `continues` its iteration. Each `begin` needs a `finish`.
    void begin(const Matmul& matmul, const void* name, bool continues, const library::Scope& scope,
               const abi::HighLevelCall& call);
    // Into `accumulator`, if that has an address.
    void multiply(const Operands& operands, const Block& block, bool accumulates, Ref accumulator = {});
    // The same, for operands that nothing writes before the iteration ends. They may be read where they lie.
    void multiply_constant(const Operands& operands, const Block& block);
    // The block's corner goes to the start of `destination`.
    void store(const View& destination, const Block& block, uint8_t atomic);
    // `keeps_result` is for a block that a later call will store or add to.
    void finish(bool keeps_result);
    void forget(const void* name);

private:
    void require_room(Space space, int64_t bytes, const char* what) const;
    Ref reserve(Space space, int64_t bytes);
    void lay_out();
    void place_inputs();
    Ref next_accumulator(bool accumulates);
    bool has_plain_rows(const Operands& operands) const;
    void park_result();
    void restore_result();
    Ref load_bias(const View& bias, const Block& block, int64_t columns);
    Ref load_scales(const Block& block);
    void store_by_callback(const View& destination, const Block& block, Ref scales);
    Ref accumulator() const { return after(l0c_, l0c_index_ * l0c_bytes_); }

    // Between `begin` and `finish`.
    const Matmul* matmul_ = nullptr;
    const library::Scope* scope_ = nullptr;
    abi::HighLevelCall call_{"", Site()};

    const void* owner_ = nullptr;
    bool holds_result_ = false;
    std::map<const void*, std::vector<char>> parked_;
    std::array<abi::Span, abi::kSpaceCount> reserved_{};
    // What `lay_out` has found room for, until it is placed: a product that reads global memory needs none of it.
    struct Inputs {
        int64_t scale_bytes;
        int64_t bias_bytes;
        int64_t table_bytes;
    };
    std::optional<Inputs> unplaced_;

    Release l1_release_{abi::Pipe::MTE1, abi::Pipe::MTE2};
    Release l0_release_{abi::Pipe::M, abi::Pipe::MTE1};
    Release l0c_release_{abi::Pipe::Fix, abi::Pipe::M};
    Release scales_release_{abi::Pipe::Fix, abi::Pipe::MTE2};
    Feeder a_{Role::A, l1_release_, l0_release_};
    Feeder b_{Role::B, l1_release_, l0_release_};
    Ring bias_in_l1_{l1_release_};
    Ring bias_table_{l0_release_};
    Ring scales_{scales_release_};
    Ref l0c_;
    int64_t l0c_bytes_ = 0;
    int64_t l0c_count_ = 1;
    int64_t l0c_index_ = 0;
    std::array<uint64_t, 2> l0c_stored_{};  // each buffer's latest use by FIX
};

}  // namespace toprope::matmul

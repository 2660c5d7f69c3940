// The cube unit's own state, and what its instructions share.
#pragma once

#include <vector>

#include "machine/gate/gate.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/simd/matrix.h"
#include "toprope/abi/cube.h"

namespace toprope::machine {

// What the unit itself keeps. It lasts as long as the core's registers.
struct CubeUnit {
    // A fractal's unit flag. `Emptied` is clear too, and says that a store cleared it.
    enum class Mark : uint8_t { Clear, Full, Emptied };

    std::vector<Mark> marks;              // by fractal of L0C
    std::vector<uint8_t> sparse_indices;  // a byte for every four of L0B

    bool has_used_scales = false;
    bool has_described_matrices = false;  // of a store in rows
};

CubeUnit& cube_unit(Core& core);

// Where a region of a memory that this core lacks really is, on the member of the block that it names.
char* on_receiver(Core& core, const TouchedBytes& region);

// For two regions with the same pieces.
void move_pieces(Core& core, const TouchedBytes& dst, const TouchedBytes& src);
void trace_pieces(Flow& flow, const TouchedBytes& dst, const TouchedBytes& src);

inline constexpr uint32_t kResultFractalBytes = 1024;
inline constexpr uint32_t kBlockBits = abi::kBlockBytes * 8;

constexpr uint32_t divide_up(uint64_t value, uint64_t unit) { return static_cast<uint32_t>((value + unit - 1) / unit); }

inline abi::Ref advanced(abi::Ref ref, uint64_t bytes) {
    ref.data = reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(ref.data) + bytes);
    return ref;
}

// The memory that an operand lies in, for one that may be global.
abi::Space space_of(const Core& core, const abi::Ref& ref);
// The bytes from that memory's start.
inline uint32_t address_of(const Core& core, const abi::Ref& ref) {
    return core.offset_of(ref.data) % abi::kSpaceStride;
}

// One of the nested loops in which an instruction writes.
struct Steps {
    uint64_t count = 1;
    uint64_t pitch = 0;  // bytes
};

// Faults, in the name of the user's call, with its parameters.
class Refusals {
public:
    Refusals(Core& core, const char* name, Site site)
        : core_(core),
          name_(core.enclosing_call != nullptr ? core.enclosing_call->name : name),
          site_(core.enclosing_call != nullptr ? core.enclosing_call->site : site) {}

    // The problem follows the call's name.
    [[noreturn]] void refuse(std::string_view problem, std::string remedy = {}, Kind kind = Kind::BadParameter) const;
    void warn(std::string_view problem, std::string remedy, Kind kind = Kind::BadParameter) const;

    // For a mistake that changes the result, and that the chip does not stop at. Only a checker hears of it.
    void report(std::string_view problem, std::string remedy, Kind kind = Kind::BadParameter) const;
    bool is_checked() const { return !core_.observers.empty() && core_.enclosing_call == nullptr; }
    // Documented: the chip gives no order to the writes of one instruction. `bytes` are written at each step.
    void report_overlap(const char* remedy, uint64_t bytes, Steps inner, Steps middle = {}, Steps outer = {}) const;

    // A high-level call is not held to the widths of an instruction's fields.
    void require(const char* field, uint64_t value, uint64_t least, uint64_t most) const {
        if (value < least || (value > most && core_.enclosing_call == nullptr)) [[unlikely]]
            refuse_range(field, value, least, most);
    }

    // The memory that a load writes to.
    abi::Space target_of(const abi::Ref& dst, bool may_be_l1) const;
    // High-level calls keep to the paths of the first chips, on all of them.
    void require_older_path(const char* path, const char* remedy) const;
    // A region of UB, on the block's first or second vector core.
    void send_to_vector_core(TouchedBytes& region, uint32_t vector_core) const;
    // `count` runs of the scales that go with an operand.
    TouchedBytes scales_of(const abi::Ref& operand, abi::Space space, uint64_t bytes, uint32_t count,
                           uint64_t pitch) const;

    void check_bounds(const TouchedBytes& region, const char* verb) const {
        check_on_chip(core_, region.space, region.ref, region.span_bytes(), region.alignment,
                      {name_, site_, verb, region.role});
    }

    // Programs that place tensors or arrays by hand often leave whole fractals out of their sizes, which the chip never
    // sees. This warns of it, and lets the region reach as far as its memory does.
    void allow_overrun(TouchedBytes& region) const {
        if (!region.ref.is_tensor() || static_cast<int64_t>(region.span_bytes()) > region.ref.room()) [[unlikely]]
            widen(region);
    }

    // These two check and change the unit flags of a region of L0C, and make the pipe follow what the flags wait for.
    void fill_units(const TouchedBytes& region, abi::UnitFlag flag) const;
    void empty_units(const TouchedBytes& region, abi::UnitFlag flag) const;

private:
    [[noreturn]] void refuse_range(const char* field, uint64_t value, uint64_t least, uint64_t most) const;
    void widen(TouchedBytes& region) const;
    template <class Visit>
    void for_each_unit(const TouchedBytes& region, abi::UnitFlag flag, Visit&& visit) const;

    Core& core_;
    const char* name_;
    Site site_;
};

}  // namespace toprope::machine

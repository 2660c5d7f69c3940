// The cube unit's own state, and what its instructions share.
#pragma once

#include <vector>

#include "machine/memory/bounds.h"
#include "machine/pipes/flags.h"
#include "machine/simd/matrix.h"
#include "toprope/abi/cube.h"

namespace toprope::machine {

// It lasts as long as the core's other registers.
struct CubeUnit {
    // A fractal's unit flag. `Emptied` is clear too, and says that a store cleared it.
    enum class Mark : uint8_t { Clear, Full, Emptied };

    CubeUnit();
    uint64_t& operator[](abi::CubeRegister which) { return registers[static_cast<size_t>(which)]; }

    std::array<uint64_t, static_cast<size_t>(abi::CubeRegister::Count)> registers{};
    std::vector<Mark> marks;              // by fractal of L0C
    std::vector<uint8_t> sparse_indices;  // a byte for every four of L0B
    abi::CopyLoops copy_loops;
    bool has_used_scales = false;
};

CubeUnit& cube_unit(Core& core);

// Where the chips' cube units differ in what no record says.
struct CubeCapabilities {
    uint32_t bias_unit_bytes = 64;  // that a copy's length counts
    uint32_t fixpipe_unit_bytes = 128;
    uint64_t kept_word_bits = ~uint64_t{0};  // of a quantisation word
    uint32_t hf32_fraction_bits = 11;        // assumed
    bool has_direct_paths = false;           // from L0C and L1 to UB, and from UB to L1
    bool has_older_paths = true;             // L1 to global memory, global memory to L0A and L0B, and fills of those
    bool pads_copies = false;                // to L1
    bool converts_freely = false;            // a store may scale any type, and give L1 any layout
};
const CubeCapabilities& capabilities_of(const Core& core);

// Where a region of a memory that this core lacks really is, on the member of the block that it names.
char* on_receiver(Core& core, const Region& region);

// For two regions with the same pieces.
void move_pieces(Core& core, const Region& dst, const Region& src);
void trace_pieces(Flow& flow, const Region& dst, const Region& src);

inline constexpr uint32_t kResultFractalBytes = 1024;
inline constexpr uint32_t kBlockBits = abi::kBlockBytes * 8;

constexpr uint32_t divide_up(uint64_t value, uint64_t unit) { return static_cast<uint32_t>((value + unit - 1) / unit); }
constexpr uint8_t bit_of(abi::Pipe pipe) { return static_cast<uint8_t>(1U << static_cast<unsigned>(pipe)); }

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

// Faults, in the name of the user's call, with its parameters.
class Refusals {
public:
    Refusals(Core& core, const char* name, Site site)
        : core_(core),
          name_(core.composite != nullptr ? core.composite->name : name),
          site_(core.composite != nullptr ? core.composite->site : site) {}

    // The problem follows the call's name.
    [[noreturn]] void refuse(std::string_view problem, std::string remedy = {}, Kind kind = Kind::BadParameter) const;
    void warn(std::string_view problem, std::string remedy, Kind kind = Kind::BadParameter) const;

    // A high-level call is not held to the widths of an instruction's fields.
    void require(const char* field, uint64_t value, uint64_t least, uint64_t most) const {
        if (value < least || (value > most && core_.composite == nullptr)) [[unlikely]]
            refuse_range(field, value, least, most);
    }

    // The memory that a load writes to.
    abi::Space target_of(const abi::Ref& dst, bool may_be_l1) const;
    // High-level calls keep to the paths of the first chips, on all of them.
    void require_older_path(const char* path, const char* remedy) const;
    // A region of UB, on the block's first or second vector core.
    void send_to_vector_core(Region& region, uint32_t vector_core) const;
    // `count` runs of the scales that go with an operand.
    Region scales_of(const abi::Ref& operand, abi::Space space, uint64_t bytes, uint32_t count, uint64_t pitch) const;

    void check_bounds(const Region& region, const char* verb) const {
        check_on_chip(core_, region.space, region.ref, region.span_bytes(), region.alignment,
                      {name_, site_, verb, region.role});
    }

    // Programs that place tensors or arrays by hand often leave whole fractals out of their sizes, which the chip never
    // sees. This warns of it, and lets the region reach as far as its memory does.
    void allow_overrun(Region& region) const {
        if (!region.ref.is_tensor() || static_cast<int64_t>(region.span_bytes()) > region.ref.room()) [[unlikely]]
            widen(region);
    }

    // These two check and change the unit flags of a region of L0C, and return the pipes that the flags waited for.
    uint8_t fill_units(const Region& region, abi::UnitFlag flag) const;
    uint8_t empty_units(const Region& region, abi::UnitFlag flag) const;

private:
    [[noreturn]] void refuse_range(const char* field, uint64_t value, uint64_t least, uint64_t most) const;
    void widen(Region& region) const;
    template <class Visit>
    void for_each_unit(const Region& region, abi::UnitFlag flag, Visit&& visit) const;

    Core& core_;
    const char* name_;
    Site site_;
};

}  // namespace toprope::machine

// The cube unit's own state, and what its instructions share.
#pragma once

#include <vector>

#include "machine/bounds.h"
#include "machine/flags.h"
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
    simd::Lookahead lookahead;
};

CubeUnit& cube_unit(Core& core);

inline constexpr uint32_t kResultFractalBytes = 1024;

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

    void check_bounds(const Region& region, const char* verb) const {
        check_on_chip(core_, region.space, region.ref, region.span_bytes(), region.alignment,
                      {name_, site_, verb, region.role});
    }

    // Programs that place tensors by hand often leave whole fractals out of their sizes, which the chip never sees.
    // This warns of it, and lets the region reach as far as its memory does.
    void allow_overrun(Region& region) const {
        if (region.ref.is_tensor() && static_cast<int64_t>(region.span_bytes()) > region.ref.room()) [[unlikely]]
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

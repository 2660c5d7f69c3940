#include "machine/cube/unit.h"

#include <fmt/format.h>

#include "machine/report.h"

namespace toprope::machine {

using abi::CubeRegister;
using abi::Space;
using abi::UnitFlag;
using Mark = CubeUnit::Mark;

// Assumed: a kernel starts with one repeat and one matrix.
CubeUnit::CubeUnit() {
    (*this)[CubeRegister::LoadRepeat] = abi::load_repeat(0, 1, 0);
    (*this)[CubeRegister::Matrices] = 1;
}

CubeUnit& cube_unit(Core& core) {
    if (!core.registers.cube) core.registers.cube = std::make_shared<CubeUnit>();
    return *core.registers.cube;
}

Space space_of(const Core& core, const abi::Ref& ref) {
    const Space space = core.space_of(ref.data);
    return space == Space::Global ? space : likely_space(core, ref);
}

void Refusals::refuse(std::string_view problem, std::string remedy, Kind kind) const {
    fault(core_, kind, site_, fmt::format("{} {}", name_, problem), std::move(remedy));
}

void Refusals::warn(std::string_view problem, std::string remedy, Kind kind) const {
    if (should_warn(core_, site_))
        machine::warn(core_, kind, site_, fmt::format("{} {}", name_, problem), std::move(remedy));
}

void Refusals::refuse_range(const char* field, uint64_t value, uint64_t least, uint64_t most) const {
    refuse(fmt::format("is given {} = {}, and takes {} to {}", field, value, least, most));
}

void Refusals::widen(Region& region) const {
    const OnChipMemory& memory = core_.local[region.space];
    if (region.ref.slot() != abi::kNoSlot || core_.space_of(region.ref.data) != region.space ||
        address_of(core_, region.ref) + region.span_bytes() > memory.bytes())
        return;
    warn(fmt::format("reaches {} bytes past the end of {} in {}",
                     static_cast<int64_t>(region.span_bytes()) - region.ref.room(), region.role, name_of(region.space)),
         "size the tensor in whole fractals, or keep the bytes behind it free", Kind::OutOfBounds);
    abi::local_pointer(region.space, 0, site_);  // gives the rest of the memory its usual contents
    region.ref = abi::Ref::local(region.ref.data, static_cast<uint32_t>(region.span_bytes()));
}

// Assumed: the flags of a fractal's two halves change together.
template <class Visit>
void Refusals::for_each_unit(const Region& region, UnitFlag flag, Visit&& visit) const {
    if (flag == UnitFlag::Off) return;
    if (flag != UnitFlag::Keep && flag != UnitFlag::Flip)
        refuse(fmt::format("is given unitFlag = {}, and takes 0, 2 or 3", static_cast<int>(flag)));
    std::vector<Mark>& marks = cube_unit(core_).marks;
    marks.resize(core_.local[Space::L0C].bytes() / kResultFractalBytes);
    for (uint32_t piece = 0; piece < region.count; ++piece) {
        const uint64_t begin = address_of(core_, region.ref) + piece * region.pitch;
        for (uint64_t unit = begin / kResultFractalBytes; unit * kResultFractalBytes < begin + region.bytes; ++unit)
            visit(marks[unit], unit * kResultFractalBytes);
    }
}

uint8_t Refusals::fill_units(const Region& region, UnitFlag flag) const {
    uint8_t awaited = 0;
    for_each_unit(region, flag, [&](Mark& mark, uint64_t address) {
        if (mark == Mark::Full) {
            refuse(
                fmt::format("waits for the unit flag of L0C byte {}, which an earlier Mmad set and nothing has cleared",
                            address),
                "give unitFlag 2 to every Mmad of a sum but the last, and copy the whole result out with unitFlag 3",
                Kind::Deadlock);
        }
        if (mark == Mark::Emptied) awaited = bit_of(abi::Pipe::Fix);
        mark = flag == UnitFlag::Flip ? Mark::Full : Mark::Clear;
    });
    return awaited;
}

uint8_t Refusals::empty_units(const Region& region, UnitFlag flag) const {
    for_each_unit(region, flag, [&](Mark& mark, uint64_t address) {
        if (mark != Mark::Full) {
            refuse(fmt::format("waits for the unit flag of L0C byte {}, which no Mmad has set", address),
                   "give unitFlag 3 to the last Mmad of the sum, and copy out no more than it computed",
                   Kind::Deadlock);
        }
        if (flag == UnitFlag::Flip) mark = Mark::Emptied;
    });
    return flag == UnitFlag::Off ? 0 : bit_of(abi::Pipe::M);
}

}  // namespace toprope::machine

namespace toprope::abi {

void write_register(CubeRegister which, uint64_t value, Site site) {
    machine::cube_unit(machine::core_at(site))[which] = value;
}

uint64_t read_register(CubeRegister which, Site site) { return machine::cube_unit(machine::core_at(site))[which]; }

void clear_unit_flags(Site site) {
    std::ranges::replace(machine::cube_unit(machine::core_at(site)).marks, machine::Mark::Full, machine::Mark::Emptied);
}

}  // namespace toprope::abi

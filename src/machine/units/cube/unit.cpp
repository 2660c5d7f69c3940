#include "machine/units/cube/unit.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/grid/launch.h"
#include "machine/report.h"

namespace toprope::machine {

using abi::Space;
using abi::UnitFlag;
using Mark = CubeUnit::Mark;

CubeUnit& cube_unit(Core& core) {
    if (!core.cube) core.cube = std::make_shared<CubeUnit>();
    return *core.cube;
}

// The cores of a block share a thread, so the receiver is not running now. One that has ended reads nothing more, and
// the bytes go to this core's own, unused, addresses.
char* on_receiver(Core& core, const TouchedBytes& region) {
    if (region.space == Space::Global || has_space(core, region.space)) return region.ref.data;
    const auto lock = core.launch->lock();
    Fiber* const receiver = core.launch->find({core.block, region.member});
    if (receiver == nullptr) return region.ref.data;
    // Or it would lay its garbage over them when it makes a tensor there.
    LocalMemory& local = receiver->core.local;
    OnChipMemory& memory = local[region.space];
    core.leave_garbage(local.ub + memory.filled_end, memory.end - memory.filled_end);
    memory.filled_end = memory.end;
    return local.ub + core.offset_of(region.ref.data);
}

void move_pieces(Core& core, const TouchedBytes& dst, const TouchedBytes& src) {
    char* const first = on_receiver(core, dst);
    for (uint32_t index = 0; index < dst.count; ++index)
        std::memcpy(first + index * dst.pitch, src.piece(index), src.bytes);
}

void trace_pieces(Flow& flow, const TouchedBytes& dst, const TouchedBytes& src) {
    for (uint32_t index = 0; index < dst.count; ++index) flow.moved(dst.piece(index), src.piece(index), src.bytes);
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

Space Refusals::target_of(const abi::Ref& dst, bool may_be_l1) const {
    const Space space = likely_space(core_, dst);
    if (space == Space::L0A || space == Space::L0B || (space == Space::L1 && may_be_l1)) return space;
    refuse(fmt::format("writes dst in {}, and needs it in L0A or L0B", name_of(space)),
           "take the tensor from TPosition::A2 or B2");
}

void Refusals::require_older_path(const char* path, const char* remedy) const {
    if (!core_.architecture->has_older_cube_paths && core_.enclosing_call == nullptr)
        refuse(fmt::format("{}, which this chip cannot", path), remedy);
}

void Refusals::send_to_vector_core(TouchedBytes& region, uint32_t vector_core) const {
    if (has_space(core_, Space::UB)) return;
    if (!core_.architecture->has_direct_paths)
        refuse("writes to UB, which this chip's cube core cannot", "pass the data through global memory");
    const uint32_t present = core_.is_mixed ? core_.launch->shape().vector_cores : 0;
    if (vector_core >= present) {
        refuse(fmt::format("writes to the UB of vector core {} of its block, which has {}", vector_core, present),
               "declare the kernel __mix__(1, 2)");
    }
    region.member = static_cast<uint8_t>(vector_core + 1);
}

TouchedBytes Refusals::scales_of(const abi::Ref& operand, Space space, uint64_t bytes, uint32_t count,
                                 uint64_t pitch) const {
    check_bounds({operand, space, "a scaled operand", 0, 1, 0, abi::kFractalBytes}, "is given");
    const auto start_of = [&](Space which) { return core_.local.ub + base_of(which) + kScalesBegin; };
    if (!std::exchange(cube_unit(core_).has_used_scales, true)) {
        for (const Space which : {Space::L0A, Space::L0B}) core_.leave_garbage(start_of(which), kScalesBytes);
    }
    const uint32_t address = address_of(core_, operand) / abi::kScaleAddressRatio;
    const TouchedBytes region{{start_of(space) + address}, space, "its scales", bytes, count, pitch};
    if (address + region.span_bytes() > kScalesBytes) {
        refuse(fmt::format("needs scales up to {0}_MX byte {1}, and {0}_MX has {2} bytes", name_of(space),
                           address + region.span_bytes() - 1, kScalesBytes),
               "scales lie at their operand's address / 16, and a block of them serves 16 lines of 64 elements",
               Kind::OutOfBounds);
    }
    return region;
}

void Refusals::widen(TouchedBytes& region) const {
    const OnChipMemory& memory = core_.local[region.space];
    if (region.ref.slot() != abi::kNoSlot || core_.space_of(region.ref.data) != region.space ||
        address_of(core_, region.ref) + region.span_bytes() > memory.bytes())
        return;
    const uint32_t offset = core_.offset_of(region.ref.data);
    const Buffer* const array = region.ref.is_tensor() ? nullptr : variable_at(core_, offset);
    if (!region.ref.is_tensor() && array == nullptr) return;
    const int64_t room = array != nullptr ? int64_t{array->begin + array->bytes - offset} : region.ref.room();
    const int64_t excess = static_cast<int64_t>(region.span_bytes()) - room;
    if (excess <= 0) return;
    warn(fmt::format("reaches {} bytes past the end of {} in {}", excess, region.role, name_of(region.space)),
         "size the tensor in whole fractals, or keep the bytes behind it free", Kind::OutOfBounds);
    abi::local_pointer(region.space, 0, site_);  // gives the rest of the memory its usual contents
    region.ref = abi::Ref::local(region.ref.data, static_cast<uint32_t>(region.span_bytes()));
}

// Assumed: the flags of a fractal's two halves change together.
template <class Visit>
void Refusals::for_each_unit(const TouchedBytes& region, UnitFlag flag, Visit&& visit) const {
    // They change in program order, so once.
    if (flag == UnitFlag::Off || core_.schedule.is_replaying()) return;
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

void Refusals::fill_units(const TouchedBytes& region, UnitFlag flag) const {
    bool awaits_store = false;
    for_each_unit(region, flag, [&](Mark& mark, uint64_t address) {
        if (mark == Mark::Full) {
            refuse(
                fmt::format("waits for the unit flag of L0C byte {}, which an earlier Mmad set and nothing has cleared",
                            address),
                "give unitFlag 2 to every Mmad of a sum but the last, and copy the whole result out with unitFlag 3",
                Kind::Deadlock);
        }
        awaits_store |= mark == Mark::Emptied;
        mark = flag == UnitFlag::Flip ? Mark::Full : Mark::Clear;
    });
    if (awaits_store) follow(core_, abi::Pipe::Fix, abi::Pipe::M);
}

void Refusals::empty_units(const TouchedBytes& region, UnitFlag flag) const {
    for_each_unit(region, flag, [&](Mark& mark, uint64_t address) {
        if (mark != Mark::Full) {
            refuse(fmt::format("waits for the unit flag of L0C byte {}, which no Mmad has set", address),
                   "give unitFlag 3 to the last Mmad of the sum, and copy out no more than it computed",
                   Kind::Deadlock);
        }
        if (flag == UnitFlag::Flip) mark = Mark::Emptied;
    });
    if (flag != UnitFlag::Off) follow(core_, abi::Pipe::M, abi::Pipe::Fix);
}

}  // namespace toprope::machine

namespace toprope::abi {

void write_register(CubeRegister which, uint64_t value, Site site) {
    machine::Core& core = machine::core_at(site);
    core.registers[which] = value;
    if (which == CubeRegister::LoadPadding) core.observers.tell(machine::ModeSet{machine::Mode::LoadPadding, site});
    if (which == CubeRegister::LoadBoundary) core.observers.tell(machine::ModeSet{machine::Mode::LoadBoundary, site});
}

uint64_t read_register(CubeRegister which, Site site) { return machine::core_at(site).registers[which]; }

CopyLoops& l1_copy_loops(Site site) { return machine::core_at(site).registers.l1_copy_loops; }

void clear_unit_flags(Site site) {
    std::ranges::replace(machine::cube_unit(machine::core_at(site)).marks, machine::Mark::Full, machine::Mark::Emptied);
}

}  // namespace toprope::abi

// The control register, the table of dequantisation parameters, and scalar conversions.
#include <algorithm>
#include <array>
#include <cstring>

#include "machine/gate/gate.h"
#include "machine/pipes/order.h"
#include "machine/simd/kernels.h"
#include "toprope/abi/utilities.h"

namespace toprope::abi {
namespace {

// Documented: the fields of CTRL.
constexpr uint32_t kAtomicTypeBit = 6;
constexpr uint32_t kAtomicCombineBit = 9;
constexpr uint64_t kKeepsInfinities = uint64_t{1} << 48U;
constexpr uint64_t kCounterMode = uint64_t{1} << 56U;
constexpr uint64_t kTruncatesCasts = uint64_t{1} << 59U;
constexpr uint64_t kSaturatesGlobally = uint64_t{1} << 60U;
constexpr uint64_t kDecoded = uint64_t{7} << kAtomicTypeBit | kKeepsInfinities | kCounterMode | kTruncatesCasts;
constexpr std::array kAtomicTypes = {Type::None, Type::F32, Type::F16, Type::I16, Type::I32, Type::I8, Type::BF16};

}  // namespace

uint64_t read_control(Site site) {
    machine::Core& core = machine::core_at(site);
    machine::Registers& registers = core.registers;
    uint64_t bits = registers[Register::OtherControlBits];
    if (core.architecture->saturates_per_call && registers[Register::SaturatePerCall] == 0) bits |= kSaturatesGlobally;
    if (registers[Register::SaturateFloats] == 0) bits |= kKeepsInfinities;
    if (registers[Register::CounterMode] != 0) bits |= kCounterMode;
    if (registers[Register::SaturateCasts] == 0) bits |= kTruncatesCasts;
    if (const uint64_t combine = registers[Register::AtomicCombine]; combine != 0) {
        const auto* const type = std::ranges::find(kAtomicTypes, static_cast<Type>(registers[Register::AtomicType]));
        bits &= ~(uint64_t{3} << kAtomicCombineBit);
        bits |= static_cast<uint64_t>(type - kAtomicTypes.begin()) << kAtomicTypeBit | (combine - 1)
                                                                                           << kAtomicCombineBit;
    }
    return bits;
}

void write_control(uint64_t bits, Site site) {
    machine::Core& core = machine::core_at(site);
    machine::Registers& registers = core.registers;
    const uint64_t type = bits >> kAtomicTypeBit & 7U;
    const uint64_t combine = (bits >> kAtomicCombineBit & 3U) + 1;
    if (type >= kAtomicTypes.size() || (type != 0 && combine > static_cast<uint64_t>(Combine::Min)))
        refuse("CTRL's bits 6 to 10 name no atomic operation", site);
    registers[Register::OtherControlBits] = bits & ~kDecoded;
    if (core.architecture->saturates_per_call)
        registers[Register::SaturatePerCall] = (bits & kSaturatesGlobally) == 0 ? 1 : 0;
    registers[Register::SaturateFloats] = (bits & kKeepsInfinities) == 0 ? 1 : 0;
    registers[Register::CounterMode] = (bits & kCounterMode) != 0 ? 1 : 0;
    registers[Register::SaturateCasts] = (bits & kTruncatesCasts) == 0 ? 1 : 0;
    registers[Register::AtomicCombine] = type == 0 ? 0 : combine;
    if (type != 0) registers[Register::AtomicType] = static_cast<uint64_t>(kAtomicTypes[type]);
    for (const machine::Mode mode : {machine::Mode::Atomic, machine::Mode::Counting, machine::Mode::Saturation})
        core.observers.tell(machine::ModeSet{mode, site});
}

uint64_t convert_scalar(float value, Type to, Rounding mode) {
    uint64_t bits = 0;
    machine::simd::lane_kernel(VectorOp::Cast, to, Type::F32)(reinterpret_cast<char*>(&bits),
                                                              reinterpret_cast<const char*>(&value), nullptr, nullptr,
                                                              1, {.mode = static_cast<uint8_t>(mode)});
    return bits;
}

// Assumed: the call orders its own stores before the vector unit's next instruction.
void set_dequant_table(const Ref& table, const float* scales, const int16_t* offsets, const bool* are_signed,
                       Site site) {
    constexpr const char* kName = "SetDeqScale";
    machine::Core* const core = machine::issue_on(CoreKind::Vector, Pipe::V, kName, site);
    if (core == nullptr) return;
    std::array<uint64_t, kDequantLanes> parameters{};
    for (uint32_t lane = 0; lane < kDequantLanes; ++lane)
        parameters[lane] = dequant_parameters(scales[lane], offsets[lane], are_signed[lane]);
    machine::TouchedBytes written{table, Space::UB, "vdeq", sizeof parameters};
    machine::perform(*core, {kName, site, Pipe::V, {}, {&written, 1}, machine::work::Repeats{1}},
                     [&] { std::memcpy(table.data, parameters.data(), sizeof parameters); });
    pipe_barrier(Pipe::V, site);
    write_register(Register::DequantScale, core->offset_of(table.data) / kBlockBytes, site);
}

}  // namespace toprope::abi

#include "check/constraints/inherited_modes.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace toprope::check {
namespace {

using abi::Register;
using machine::Mode;
namespace work = machine::work;

struct ModeText {
    const char* name;
    const char* reset;
};
constexpr std::array<ModeText, kModeCount> kTexts{{
    {"the atomic mode", "DisableDmaAtomic"},
    {"the mask's counter mode", "SetMaskNorm"},
    {"the partial mask", "ResetMask"},
    {"the dequantisation scale", "SetDeqScale"},
    {"the saturation mode", "ResetCtrlSpr"},
    {"the padding value", "SetLoadDataPaddingValue"},
    {"the boundary", "SetLoadDataBoundary"},
    {"the loop mode", "ResetLoopModePara"},
}};

constexpr size_t index(Mode mode) { return static_cast<size_t>(mode); }

ModeBits unusual_modes(machine::Registers& registers) {
    constexpr uint64_t kHalfOne = 0x3C00;
    ModeBits modes;
    modes[index(Mode::Atomic)] = registers[Register::AtomicCombine] != 0;
    modes[index(Mode::Counting)] = registers[Register::CounterMode] != 0;
    modes[index(Mode::Mask)] = registers.mask != ~machine::LaneMask{0};
    modes[index(Mode::DequantScale)] = registers[Register::DequantScale] != kHalfOne;
    modes[index(Mode::Saturation)] = registers[Register::SaturateCasts] == 0;
    modes[index(Mode::LoadPadding)] = registers[abi::CubeRegister::LoadPadding] != 0;
    modes[index(Mode::LoadBoundary)] = registers[abi::CubeRegister::LoadBoundary] != 0;
    modes[index(Mode::CopyLoops)] = registers.has_copy_loops;
    return modes;
}

struct Devices {
    std::mutex mutex;
    std::map<const machine::Device*, std::shared_ptr<const LeftModes>> left;
};

Devices& devices() {
    static auto* const instance = new Devices;
    return *instance;
}

}  // namespace

LaunchModes::LaunchModes(const machine::LaunchSpec& spec) : spec_(spec) {
    const std::scoped_lock lock(devices().mutex);
    found_ = devices().left[spec.device];
}

void LaunchModes::add_block(abi::CoreKind kind, ModeBits set, ModeBits unusual,
                            const std::array<Where, kModeCount>& sites) {
    for (size_t mode = 0; mode < kModeCount; ++mode) {
        Outcome& outcome = outcomes_[static_cast<size_t>(kind)][mode];
        if (unusual[mode] && !outcome.is_left.exchange(true)) outcome.site = sites[mode];
        if (found_ && set[mode] && !unusual[mode]) ++outcome.blocks_that_reset;
    }
}

// A launch with fewer blocks may run on other cores than those that were left so.
void LaunchModes::leave() const {
    const std::scoped_lock lock(devices().mutex);
    std::shared_ptr<const LeftModes>& kept = devices().left[spec_.device];
    std::shared_ptr<LeftModes> changed;
    for (size_t kind = 0; kind < outcomes_.size(); ++kind) {
        for (size_t mode = 0; mode < kModeCount; ++mode) {
            const Outcome& outcome = outcomes_[kind][mode];
            const uint32_t earlier_blocks = kept ? (*kept)[kind][mode].blocks : 0;
            if (!outcome.is_left && (earlier_blocks == 0 || outcome.blocks_that_reset < earlier_blocks)) continue;
            if (!changed) changed = std::make_shared<LeftModes>(kept ? *kept : LeftModes{});
            (*changed)[kind][mode] =
                outcome.is_left ? LeftMode{spec_.name, outcome.site.place(), std::max(spec_.blocks, earlier_blocks)}
                                : LeftMode{};
        }
    }
    if (!changed) return;
    const auto has_any = [](const auto& modes) { return std::ranges::any_of(modes, &LeftMode::blocks); };
    kept = std::ranges::any_of(*changed, has_any) ? std::move(changed) : nullptr;
}

void forget_modes(const machine::Device& device) {
    const std::scoped_lock lock(devices().mutex);
    devices().left.erase(&device);
}

void ModeChecker::start(LaunchModes& launch, machine::Core& core) {
    launch_ = &launch;
    core_ = &core;
    set_.reset();
    sites_ = {};
    core.observers.add(*this);
    if (launch.found() != nullptr) core.observers.add(users_);
}

void ModeChecker::on(const machine::ModeSet& setting) {
    if (setting.mode == Mode::All) return static_cast<void>(set_.set());
    set_.set(index(setting.mode));
    sites_[index(setting.mode)] = Where(setting.site);
}

void ModeChecker::on(const machine::BlockEnded& end) {
    if (!end.is_complete) return;
    std::ranges::replace(sites_, Where(), Where(core_->kernel_site));
    launch_->add_block(core_->kind, set_, unusual_modes(core_->registers), sites_);
}

void ModeChecker::follow(const Instruction& instruction) {
    if (set_.all()) return;
    if (instruction.stores() && (instruction.pipe == Pipe::MTE3 || instruction.pipe == Pipe::Fix))
        use(Mode::Atomic, instruction);
    if (core_->enclosing_call != nullptr) return;  // it sets the other modes by itself
    if (const auto* const vector = std::get_if<work::Vector>(&instruction.work)) {
        follow_vector(instruction, *vector->record);
    } else if (std::holds_alternative<work::WindowLoads>(instruction.work)) {
        use(Mode::LoadPadding, instruction);
        use(Mode::LoadBoundary, instruction);
    } else if (instruction.pipe == Pipe::MTE2 || instruction.pipe == Pipe::MTE3) {
        use(Mode::CopyLoops, instruction);
    }
}

void ModeChecker::follow_vector(const Instruction& instruction, const abi::VectorInstruction& record) {
    using Form = abi::Extent::Form;
    const Form form = record.extent.form;
    if (form == Form::Count) set_.set(index(Mode::Counting));
    if (form == Form::Count || form == Form::Lanes || form == Form::Bits) set_.set(index(Mode::Mask));
    if (form != Form::Whole) {
        use(Mode::Counting, instruction);
        use(Mode::Mask, instruction);
    }
    const bool casts = record.op == abi::VectorOp::Cast;
    if (casts) use(Mode::Saturation, instruction);
    if (record.op == abi::VectorOp::AddDeqRelu || record.op == abi::VectorOp::Dequantize ||
        (casts && record.src0.type == abi::Type::I32 && record.dst.type == abi::Type::F16))
        use(Mode::DequantScale, instruction);
}

void ModeChecker::use(Mode mode, const Instruction& instruction) {
    const LeftMode& left = (*launch_->found())[static_cast<size_t>(core_->kind)][index(mode)];
    if (set_[index(mode)] || left.blocks == 0) return;
    const ModeText& text = kTexts[index(mode)];
    findings_.add(Kind::Uninitialized, Where(instruction.site), {}, [&] {
        return Finding{
            Kind::Uninitialized, machine::place_of(instruction.site),
            fmt::format("{} runs with {} that the earlier kernel {} left on its cores", instruction.name, text.name,
                        left.kernel),
            fmt::format("begin this kernel with InitSocState() or a TPipe, or set the mode with {}", text.reset)}
            .with_note(left.place, "it was left here");
    });
}

}  // namespace toprope::check

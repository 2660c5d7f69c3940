// Documented: a core keeps its modes when a kernel ends, and only InitSocState or a TPipe resets them. The machine
// starts each block afresh, so this reports a kernel that would run under a mode that an earlier one left.
#pragma once

#include <array>
#include <atomic>
#include <bitset>

#include "check/findings.h"
#include "check/touched.h"
#include "machine/grid/launch_spec.h"

namespace toprope::check {

inline constexpr size_t kModeCount = static_cast<size_t>(machine::Mode::All);
using ModeBits = std::bitset<kModeCount>;

struct LeftMode {
    std::string kernel;  // empty if the mode is as it should be
    Place place;
    uint32_t blocks = 0;
};
// For vector cores, then for cube cores.
using LeftModes = std::array<std::array<LeftMode, kModeCount>, 2>;

// What one launch finds on its device, and what it leaves there.
class LaunchModes {
public:
    explicit LaunchModes(const machine::LaunchSpec& spec);

    // Null if nothing was left.
    const LeftModes* found() const { return found_.get(); }
    void add_block(abi::CoreKind kind, ModeBits set, ModeBits unusual, const std::array<Where, kModeCount>& sites);
    void leave() const;

private:
    struct Outcome {
        std::atomic<uint32_t> blocks_that_reset{0};
        std::atomic<bool> is_left{false};
        Where site;
    };

    const machine::LaunchSpec& spec_;
    std::shared_ptr<const LeftModes> found_;
    std::array<std::array<Outcome, kModeCount>, 2> outcomes_;
};

// For a launch that runs unchecked, and so may have reset any mode.
void forget_modes(const machine::Device& device);

// Observes one core.
class ModeChecker {
public:
    explicit ModeChecker(Findings& findings) : findings_(findings) {}

    // Also joins the core's observers.
    void start(LaunchModes& launch, machine::Core& core);

    void on(const machine::ModeSet& setting);
    void on(const machine::BlockEnded& end);

private:
    // Apart, so that instructions cost nothing more on a device where no mode was left.
    struct Users {
        ModeChecker& checker;

        void on(const Instruction& instruction) const { checker.follow(instruction); }
    };

    void follow(const Instruction& instruction);
    void follow_vector(const Instruction& instruction, const abi::VectorInstruction& record);
    void use(machine::Mode mode, const Instruction& instruction);

    Findings& findings_;
    Users users_{*this};
    LaunchModes* launch_ = nullptr;
    machine::Core* core_ = nullptr;
    ModeBits set_;
    std::array<Where, kModeCount> sites_{};
};

}  // namespace toprope::check

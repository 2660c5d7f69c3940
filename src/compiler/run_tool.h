// Shows what clang or the linker said, and turns its failure into ours.
#pragma once

#include <span>

#include "base/chip.h"
#include "base/process.h"

namespace toprope::compiler {

struct ToolRun {
    Command command;
    ProcessResult result;
    std::string compiled{};  // the text that its messages' columns count in
};

ToolRun run_tool(const Command& command, bool is_verbose);

// Several passes over one source say much the same, which is shown once. Returns the warnings, or throws a Failure.
std::string show(std::span<const ToolRun> runs, const Architecture* chip = nullptr);

// Throws a Failure if the messages tell of a full disk, which clang takes for a crash of its own.
void refuse_if_no_room(std::string_view messages);

}  // namespace toprope::compiler

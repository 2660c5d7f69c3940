#include "compiler/run_tool.h"

#include <fmt/format.h>

#include <cstring>

#include "base/exit_status.h"
#include "compiler/diagnostics.h"

namespace toprope::compiler {

ToolRun run_tool(const Command& command, bool is_verbose) {
    if (is_verbose) fmt::print(stderr, "{}\n", fmt::join(command, " "));
    return {command, run_process(command, Capture::Errors)};
}

std::string show(std::span<const ToolRun> runs, const Architecture* chip) {
    std::set<std::string> shown;
    std::string warnings;
    int status = 0;
    for (const ToolRun& run : runs) {
        if (run.result.status != 0) refuse_if_no_room(run.result.text);
        const Diagnosis diagnosis = diagnose(run.result.text, run.compiled, chip, shown);
        fmt::print(stderr, "{}", diagnosis.text);
        warnings += diagnosis.text;
        if (run.result.signal != 0) {
            throw Failure(kExitSystemError,
                          fmt::format("{} was ended by a signal: {}", run.command[0], strsignal(run.result.signal)));
        }
        if (run.result.status != 0 && status == 0) status = diagnosis.failure_status;
        // What follows a missing name is mostly its echo.
        if (status == kExitUnimplemented) break;
    }
    if (status != 0) throw Failure(status, "");
    return warnings;
}

// Of LLVM's tools, some name the signal and not the error.
void refuse_if_no_room(std::string_view messages) {
    for (const char* cause :
         {"No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded"}) {
        if (messages.find(cause) == std::string_view::npos) continue;
        throw Failure(
            kExitSystemError,
            fmt::format("the build has no room for its files ({}); free some, or move TMPDIR or TOPROPE_CACHE", cause));
    }
}

}  // namespace toprope::compiler

// `toprope test`, which hands over to python/toprope/testing/.
#include <fmt/format.h>

#include <cstring>

#include "cli/commands.h"
#include "cli/environment.h"
#include "common/exit_status.h"
#include "common/process.h"
#include "common/text.h"

namespace toprope::cli {
namespace {

// Any Python can read this. The working folder leaves the path, so that no file of the user's hides a module.
constexpr const char* kStart = R"(import sys
if sys.version_info < (3, 10):
    sys.stderr.write("toprope: error: 'toprope test' needs Python 3.10 or newer, and %s is %d.%d; "
                     "set TOPROPE_PYTHON to another\n" % ((sys.executable,) + sys.version_info[:2]))
    sys.exit(71)
sys.path = [folder for folder in sys.path if folder]
from toprope.testing import main
sys.exit(main(sys.argv[1:])))";

std::string python() {
    if (const std::string chosen = environment("TOPROPE_PYTHON"); !chosen.empty()) {
        if (find_program(chosen)) return chosen;
        throw Failure(kExitSystemError, fmt::format("TOPROPE_PYTHON is '{}', which is not a program", chosen));
    }
    for (const char* name : {"python3", "python"}) {
        if (find_program(name)) return name;
    }
    throw Failure(kExitSystemError,
                  "'toprope test' needs Python with NumPy, and no python3 is on PATH; install the packages python3 and "
                  "python3-numpy, or set TOPROPE_PYTHON");
}

}  // namespace

int test_project(std::span<const std::string> arguments) {
    Command command{python(), "-c", kStart};
    append(command, arguments);
    export_to_children(toolkit_variables());
    const ProcessResult result = run_in_foreground(command);
    if (result.signal != 0) fmt::print(stderr, "toprope: Python was ended by a signal: {}\n", strsignal(result.signal));
    return result.status;
}

}  // namespace toprope::cli

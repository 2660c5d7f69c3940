// The input stands for preprocessed Ascend C. Its length chooses the options.
#include "compiler/rewriter.h"

#include <algorithm>

#include "base/exit_status.h"
#include "compiler/kernel_prologue.h"
#include "compiler/launch_functions.h"
#include "tests/fuzz/fuzzer.h"

using namespace toprope::compiler;

void try_input(std::string_view input) {
    const auto bit = [&](unsigned number) { return (input.size() >> number & 1U) != 0; };
    RewriteOptions options;
    options.has_simt = bit(0);
    options.simt_kernels = bit(0) && bit(1);
    options.launch_functions = options.lists_kernels = bit(2);
    options.has_workspace = options.has_twins = bit(3);
    options.has_tiling = bit(4);
    options.side = std::array{Side::Host, Side::Device, Side::Cube}[input.size() % 3];
    try {
        const Tokens tokens(input);
        uses_ascend_c(tokens);
        may_run_on_cube(tokens, options);
        const std::string rewritten = rewrite(tokens, options);
        require(std::ranges::count(rewritten, '\n') == std::ranges::count(input, '\n'),
                "every line stays where it was");
        for (const DeviceFunction& function : find_device_functions(tokens)) {
            if (has_launch_function(function)) launch_header(tokens, function);
        }
    } catch (const toprope::Failure& failure) {
        require(failure.status() != 0, "a refusal has a status");
    }
}

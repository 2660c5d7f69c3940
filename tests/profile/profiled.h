// Profiles one case of kernels.asc.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/compiler/toolchain_test.h"

namespace toprope::test {

using nlohmann::json;

class Profile : public Toolchain {
protected:
    static std::filesystem::path kernels() { return source_dir() / "tests" / "profile" / "kernels.asc"; }

    // Always from one folder, so that all cases share one compile.
    Outcome profile(const std::string& arguments, const std::string& options = "",
                    const std::string& folder = "out") const {
        return run("cd " + shell_path(kernels().parent_path()) + " && toprope profile --out " +
                   shell_path(path() / folder) + " " + options + " kernels.asc -- " + arguments);
    }

    json launch(const std::string& arguments, const std::string& options = "") const {
        const Outcome outcome = profile(arguments, options);
        EXPECT_EQ(outcome.status, 0) << outcome;
        return json::parse(read("out/summary.json")).at("launches").at(0);
    }
};

}  // namespace toprope::test

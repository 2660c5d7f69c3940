#include "tests/check/checked_run.h"

#include <sstream>

namespace toprope::test {

std::string program(const std::string& name, Sync sync) {
    return build_dir() / "tests/check" / (name + (sync == Sync::Manual ? "-sync-off" : "-sync-on"));
}

std::vector<SourceLine> source_of(const std::string& name) {
    std::istringstream text(read_text(source_dir() / "tests/check/programs" / (name + ".asc")));
    std::vector<SourceLine> lines;
    int number = 0;
    for (std::string line; std::getline(text, line);) {
        ++number;
        const size_t comment = line.find("// ");
        if (comment == std::string::npos)
            lines.push_back({number, line, ""});
        else if (comment != line.find_first_not_of(' '))
            lines.push_back({number, line.substr(0, comment), line.substr(comment + 3)});
    }
    return lines;
}

CheckedRun check(const std::string& command, const std::string& options) {
    const Sandbox sandbox;
#if defined(TOPROPE_SANITIZE_ADDRESS)
    const std::string limit = "timeout 180";  // that build is not optimised
#else
    const std::string limit = "timeout 20";
#endif
    const Outcome outcome = sandbox.run(limit + " toprope check --report report.json " + options + " -- " + command);
    const nlohmann::json report = nlohmann::json::parse(sandbox.read("report.json"));
    return {outcome, report.at("findings"), report.at("summary").at("launches")};
}

}  // namespace toprope::test

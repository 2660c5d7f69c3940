#include "cli/msprof/run_folder.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

namespace toprope::cli {
namespace {

using nlohmann::json;

// A repeat only names the launch that has the fields.
std::vector<const json*> whole_launches(const json& profile) {
    std::map<std::string, const json*> by_id;
    std::vector<const json*> launches;
    for (const json& launch : profile["launches"]) {
        if (launch.contains("id")) by_id[launch["id"]] = &launch;
        launches.push_back(launch.contains("same_as") ? by_id.at(launch["same_as"]) : &launch);
    }
    return launches;
}

fs::path new_folder(const fs::path& output, const std::string& prefix) {
    make_directories(output);
    for (size_t number = 1;; ++number) {
        fs::path folder = output / fmt::format("{}_PREDICTED{:03}", prefix, number);
        if (fs::create_directory(folder)) return folder;
    }
}

}  // namespace

void write_vendor_tables(const fs::path& output, const json& profile, const std::optional<LaunchChoice>& choice,
                         TableFiles others) {
    const std::vector<const json*> launches = whole_launches(profile);
    if (launches.empty()) return;
    const std::string stamp = fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(std::time(nullptr)));
    TableFiles files = choice ? operator_tables(launches, *choice, stamp) : application_tables(launches, stamp);
    files.merge(others);
    files["PREDICTED.txt"] = profile["note"].get<std::string>() + '\n';
    const fs::path folder = new_folder(output, (choice ? "OPPROF_" : "PROF_000001_") + stamp);
    for (const auto& [path, text] : files) write_file(folder / path, text);
    fmt::print(stderr, "toprope: the predicted tables are in {}\n", folder.string());
}

}  // namespace toprope::cli

#include "cli/profile/command.h"

#include <fmt/format.h>

#include "cli/profile/profile.h"
#include "common/exit_status.h"
#include "common/journal.h"
#include "common/text.h"

namespace toprope::cli {
namespace {

constexpr int kExitSlower = 1;

// The vendor's tool runs a program in the current folder by its bare name.
Command application_named(Command words) {
    if (std::error_code error;
        words.front().find('/') == std::string::npos && fs::is_regular_file(words.front(), error))
        words.front().insert(0, "./");
    return words;
}

}  // namespace

int profile(const RunRequest& run_request, const ProfileRequest& request) {
    if (request.most_slowdown && request.baseline.empty())
        throw Failure(kExitUsage, "--max-slowdown goes with --compare");
    if (environment("TOPROPE_CHECK") == "1")
        throw Failure(kExitUsage, "a program cannot be checked and profiled in one run");
    // Read first, since it may be in the folder that is about to be written.
    const nlohmann::json baseline = request.baseline.empty() ? nlohmann::json() : read_profile(request.baseline);
    check_profile_folder(request.folder);
    const TemporaryDirectory scratch;
    export_to_children({{kProfileVariable, (scratch.path() / "launches").string()}});

    const int status = request.recorded.empty() ? run(run_request) : 0;
    const nlohmann::json result =
        gather_profile(request.recorded.empty() ? scratch.path() / "launches" : fs::path(request.recorded));
    const size_t launches = result["launches"].size();
    if (launches == 0) {
        fmt::print(stderr, "toprope profile: no kernel ran to its end, so there is no profile\n");
        return status == 0 && request.most_slowdown ? kExitSlower : status;
    }
    fmt::print(stderr, "{}", render_profile(result));
    write_profile(request.folder, result);
    const Comparison comparison = baseline.is_null() ? Comparison{} : compare_profiles(baseline, result);
    fmt::print(stderr, "{}\ntoprope profile: {} predicted for {} launch{}, by a model and not on a chip; see {}\n",
               comparison.text, format_time(result["predicted_us"]), launches, launches == 1 ? "" : "es",
               (fs::path(request.folder) / "report.html").string());
    if (status != 0 || !request.most_slowdown || comparison.worst_slowdown * 100 <= *request.most_slowdown)
        return status;
    fmt::print(stderr, "toprope: error: the predicted time has grown by {:.1f}%, and --max-slowdown allows {}%\n",
               comparison.worst_slowdown * 100, *request.most_slowdown);
    return kExitSlower;
}

int msprof(std::span<const std::string> arguments) {
    RunRequest run_request;
    ProfileRequest request;
    Command& application = run_request.after_dashes;
    for (const char* word : {"op", "simulator"}) {
        if (!arguments.empty() && arguments.front() == word) arguments = arguments.subspan(1);
    }
    for (; !arguments.empty() && arguments.front().starts_with('-'); arguments = arguments.subspan(1)) {
        const std::string& flag = arguments.front();
        const std::string name = flag.substr(0, flag.find('='));
        std::string value = name == flag ? "" : flag.substr(name.size() + 1);
        if (name == flag && arguments.size() > 1 && is_one_of(name, {"--application", "--output", "--soc-version"})) {
            arguments = arguments.subspan(1);
            value = arguments.front();
        }
        if (name == "--config")
            throw Failure(kExitUnimplemented, "msprof --config is not implemented yet; give the program to run");
        if (name == "--output") request.folder = (fs::path(value) / request.folder).string();
        if (name == "--soc-version") run_request.machine.soc = value;
        for (const std::string_view word :
             name == "--application" ? split(value, ' ') : std::vector<std::string_view>()) {
            if (!word.empty()) application.emplace_back(word);
        }
        // The other flags choose among the chip's counters, and every launch gets all that the model has.
    }
    append(application, arguments);
    if (application.empty()) throw Failure(kExitUsage, "usage: msprof op [simulator] [--output=DIR] PROGRAM [ARGS]");
    application = application_named(application);
    // Under `toprope check` or `toprope profile`, a script's msprof only has to run the program.
    if (environment("TOPROPE_CHECK") == "1" || !environment(kProfileVariable).empty())
        return run_in_foreground(application).status;
    // A `toprope run` around the script must hear of a fault too.
    run_request.journal = environment(kJournalVariable);
    return profile(run_request, request);
}

}  // namespace toprope::cli

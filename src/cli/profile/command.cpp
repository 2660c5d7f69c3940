#include "cli/profile/command.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/journal.h"
#include "base/text.h"
#include "cli/profile/profile.h"

namespace toprope::cli {
namespace {

constexpr int kExitSlower = 1;

}  // namespace

int profile(const RunRequest& run_request, const ProfileRequest& request) {
    if (request.most_slowdown && request.baseline.empty())
        throw Failure(kExitUsage, "--max-slowdown goes with --compare");
    if (is_check_requested()) throw Failure(kExitUsage, "a program cannot be checked and profiled in one run");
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

}  // namespace toprope::cli

#include "base/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <sstream>
#include <thread>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace toprope {
namespace {

using namespace std::chrono_literals;

// Long enough for a program to say where its cores are.
constexpr auto kGrace = 10s;

// Children that this process had before it became toprope, such as the `tee` of `toprope run x.asc 2> >(tee log)`.
std::vector<pid_t> inherited;

std::vector<pid_t> running_descendants() {
    std::multimap<pid_t, pid_t> children;
    std::error_code error;
    for (fs::directory_iterator entry("/proc", error); entry != fs::end(entry); entry.increment(error)) {
        const auto process = parse_integer(entry->path().filename().native());
        const std::string status = process ? try_read_file(entry->path() / "stat").value_or("") : "";
        // "PID (NAME) STATE PARENT ...", and a name may hold anything.
        std::istringstream fields(status.substr(status.rfind(')') + 1));
        char state = 0;
        pid_t parent = 0;
        if (fields >> state >> parent && state != 'Z' && std::ranges::count(inherited, *process) == 0)
            children.emplace(parent, static_cast<pid_t>(*process));
    }
    std::vector<pid_t> found{getpid()};
    for (size_t at = 0; at < found.size(); ++at) {
        while (const auto child = children.extract(found[at])) found.push_back(child.mapped());
    }
    found.erase(found.begin());
    return found;
}

}  // namespace

void adopt_orphans() {
    siginfo_t child{};
    const bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (has_children) inherited = running_descendants();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void stop_descendants(int signal) {
    const auto limit = std::chrono::steady_clock::now() + kGrace;
    for (const pid_t process : running_descendants()) kill(process, signal);
    while (!running_descendants().empty() && std::chrono::steady_clock::now() < limit)
        std::this_thread::sleep_for(20ms);
    for (const pid_t process : running_descendants()) kill(process, SIGKILL);
}

}  // namespace toprope

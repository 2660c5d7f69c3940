// What a command's programs found, and whether the run can be relied on.
#pragma once

#include <functional>
#include <string>

#include "base/journal.h"
#include "base/suppressions.h"

namespace toprope::cli {

// How the command itself ended.
struct Ending {
    int status = 0;
    Setback stop{};               // its status is 0 if the command ended of its own accord
    bool is_own_program = false;  // toprope built it, so it could have reached no other runtime
};

struct Outcome {
    std::vector<Finding> findings;  // repeats folded, in the order they first appeared
    Tally tally;
    std::set<std::string> kernels;  // as in the journal
    size_t errors = 0;
    size_t warnings = 0;
    size_t suppressed = 0;
    // Why a lack of findings would prove nothing.
    std::vector<std::string> gaps;
    int status = 0;      // of a finding, or else of the command
    int gap_status = 0;  // of the first gap

    void add_gap(int its_status, std::string cause);
    // What a check that is otherwise whole could not see, or nothing.
    std::string unseen() const;
    // What it was told to leave out, or nothing.
    std::string skipped() const;
    // The exit status of `check` and `profile`.
    int verdict() const { return status != 0 ? status : gap_status; }
};

// A line for each error that the program took, since it may have swallowed one.
std::string held_errors(const Outcome& outcome);

Outcome outcome_of(const Journal& journal, const Suppressions& suppressions, const Ending& ending);
std::string summary_line(const Outcome& outcome);

// Runs a build, and tells a command around this one how it went, since the script between them may carry on.
void build_in_journal(const std::string& product, const std::function<void()>& build);

}  // namespace toprope::cli

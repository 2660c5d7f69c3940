// The file through which programs tell `toprope run` and `toprope check` what they found, whatever scripts lie
// between. Each line is one JSON object. It lives for one command, so it is not a stored format.
#pragma once

#include <filesystem>
#include <vector>

#include "base/finding.h"

namespace toprope {

inline constexpr const char* kJournalVariable = "TOPROPE_JOURNAL";
// A file of the same kind, with a line for each launch that is profiled.
inline constexpr const char* kProfileVariable = "TOPROPE_PROFILE";
// Set by `toprope check`, so that whatever a script builds and runs is checked.
inline constexpr const char* kCheckVariable = "TOPROPE_CHECK";
bool is_check_requested();

// These do nothing when the program runs on its own.
void journal_finding(const Finding& finding);
void journal_launches(uint64_t count);

struct Journal {
    std::vector<Finding> findings;
    uint64_t launches = 0;
};

// A program that cannot add to the journal removes it, which needs no room, and this then throws a Failure.
Journal read_journal(const std::filesystem::path& path);

}  // namespace toprope

// What a command's programs found, summed up and written to files.
#pragma once

#include <string>

#include "base/journal.h"
#include "base/suppressions.h"

namespace toprope::cli {

struct Outcome {
    std::vector<Finding> findings;  // repeats folded, in the order they first appeared
    uint64_t launches = 0;
    size_t errors = 0;
    size_t warnings = 0;
    size_t suppressed = 0;
    int status = 0;
};

Outcome outcome_of(const Journal& journal, const Suppressions& suppressions);
std::string summary_line(const Outcome& outcome);

// Refuses, before anything runs, a path that holds something other than a report.
void check_report_path(const std::string& path);
// SARIF if the name ends in .sarif or .sarif.json, otherwise toprope's own JSON.
void write_report(const std::string& path, const Outcome& outcome);

}  // namespace toprope::cli

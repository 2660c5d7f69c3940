#include "cli/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/exit_status.h"
#include "base/files.h"

namespace toprope::cli {
namespace {

std::string counted(uint64_t count, const char* one, const char* many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::vector<Finding> folded(const std::vector<Finding>& findings) {
    std::vector<Finding> distinct;
    std::map<FindingIdentity, size_t> positions;
    for (const Finding& finding : findings) {
        const auto [entry, is_new] = positions.try_emplace(identity_of(finding), distinct.size());
        if (is_new) {
            distinct.push_back(finding);
        } else {
            distinct[entry->second].count += finding.count;
            distinct[entry->second].stopped_program |= finding.stopped_program;
        }
    }
    return distinct;
}

// A symptom is left out where its cause is known.
void add_gaps(Outcome& outcome, const Journal& journal, const Ending& ending) {
    const Tally& tally = journal.tally;
    if (ending.stop.status != 0)
        outcome.add_gap(ending.stop.status, ending.stop.cause);
    else if (tally.crashes != 0)
        outcome.add_gap(kExitFinding, "a program crashed outside any kernel");
    for (const Setback& setback : journal.setbacks) outcome.add_gap(setback.status, setback.cause);
    if (std::ranges::count(outcome.findings, Kind::Unimplemented, &Finding::kind) != 0)
        outcome.add_gap(kExitUnimplemented, "a program uses something that is not implemented");
    if (!outcome.gaps.empty() || std::ranges::any_of(outcome.findings, &Finding::stopped_program)) return;

    if (tally.ended_launches < tally.submitted_launches) {
        outcome.add_gap(kExitFinding,
                        fmt::format("a program left {} unfinished",
                                    counted(tally.submitted_launches - tally.ended_launches, "launch", "launches")));
    }
    if (outcome.errors != 0) return;
    if (ending.status != 0)
        outcome.add_gap(ending.status, fmt::format("the command ended with status {}", ending.status));
    if (!ending.is_own_program && tally.starts == 0 && tally.submitted_launches == 0)
        outcome.add_gap(kExitUsage, "nothing in the command reached toprope's runtime");
}

// CMake and configure scripts try what the compiler accepts, and expect some of it to fail.
bool is_trial(const fs::path& product) {
    return product == "/dev/null" || product.stem() == "conftest" ||
           std::ranges::count(fs::current_path(), "CMakeFiles") != 0;
}

}  // namespace

void Outcome::add_gap(int its_status, std::string cause) {
    if (gaps.empty()) gap_status = its_status;
    gaps.push_back(std::move(cause));
}

std::string Outcome::unseen() const {
    if (tally.launches_without_hooks == 0) return "";
    return fmt::format("raw pointers were not seen in {}, whose code has no hooks",
                       counted(tally.launches_without_hooks, "launch", "launches"));
}

std::string Outcome::skipped() const {
    if (tally.skipped_launches == 0) return "";
    return fmt::format("--kernel skipped {}", counted(tally.skipped_launches, "launch", "launches"));
}

Outcome outcome_of(const Journal& journal, const Suppressions& suppressions, const Ending& ending) {
    Outcome outcome;
    outcome.tally = journal.tally;
    outcome.kernels = journal.kernels;
    for (Finding& finding : folded(journal.findings)) {
        if (suppressions.matches(finding)) {
            ++outcome.suppressed;
            continue;
        }
        const bool is_error = finding.severity == Severity::Error;
        ++(is_error ? outcome.errors : outcome.warnings);
        if (is_error && outcome.status != kExitFinding) outcome.status = exit_status_of(finding);
        outcome.findings.push_back(std::move(finding));
    }
    // A script may swallow its program's status, so the journal has the last word.
    if (outcome.status == 0) outcome.status = ending.status;
    add_gaps(outcome, journal, ending);
    return outcome;
}

std::string held_errors(const Outcome& outcome) {
    std::string lines;
    for (const Finding& finding : outcome.findings) {
        if (!finding.was_held || finding.severity != Severity::Error) continue;
        lines += fmt::format("toprope check: raised in Python: {}:{}: {} [{}]\n", finding.place.file,
                             finding.place.line, finding.message, name_of(finding.kind));
    }
    return lines;
}

std::string summary_line(const Outcome& outcome) {
    std::vector<std::string> parts;
    if (outcome.errors != 0) parts.push_back(counted(outcome.errors, "error", "errors"));
    if (outcome.warnings != 0) parts.push_back(counted(outcome.warnings, "warning", "warnings"));
    if (parts.empty()) parts.emplace_back("no findings");
    const uint64_t launches = outcome.tally.checked_launches;
    std::string found = fmt::format("{} in {}", fmt::join(parts, " and "),
                                    launches == 0 ? "the host's calls" : counted(launches, "launch", "launches"));
    if (outcome.suppressed != 0) found += fmt::format(" ({} suppressed)", outcome.suppressed);
    if (const std::string skipped = outcome.skipped(); !skipped.empty()) found += "; " + skipped;
    if (const std::string unseen = outcome.unseen(); !unseen.empty()) found += "; " + unseen;
    if (outcome.gaps.empty())
        return fmt::format("toprope check: {}{}", found,
                           launches + outcome.tally.skipped_launches == 0 ? "; no kernel was launched" : "");
    const bool has_result = launches != 0 || !outcome.findings.empty();
    return fmt::format("toprope check: inconclusive: {}; {}", fmt::join(outcome.gaps, "; "),
                       has_result ? "otherwise " + found : "no kernel was checked");
}

void build_in_journal(const std::string& product, const std::function<void()>& build) {
    if (is_trial(product)) return build();
    const std::string subject = (fs::current_path() / product).lexically_normal().string();
    try {
        build();
    } catch (const Failure& failure) {
        journal_setback({subject, failure.status(), fmt::format("{} could not be built", product)});
        throw;
    }
    journal_setback({subject, 0, ""});
}

}  // namespace toprope::cli

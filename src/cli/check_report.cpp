#include "cli/check_report.h"

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/finding_json.h"
#include "base/text.h"

namespace toprope::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

std::string counted(uint64_t count, const char* one, const char* many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

Json own_report(const Outcome& outcome) {
    Json findings = Json::array();
    for (const Finding& finding : outcome.findings) findings.push_back(to_json(finding));
    return {{"format", "toprope-check"},
            {"version", kReportVersion},
            {"summary",
             {{"launches", outcome.launches},
              {"errors", outcome.errors},
              {"warnings", outcome.warnings},
              {"suppressed", outcome.suppressed}}},
            {"findings", findings}};
}

// Relative to the working directory where it can be, which is what code-scanning services expect.
std::string uri_of(const std::string& file) {
    const fs::path relative = fs::absolute(file).lexically_normal().lexically_relative(fs::current_path());
    const bool is_inside = !relative.empty() && *relative.begin() != "..";
    std::string uri = is_inside ? "" : "file://";
    for (const char c : is_inside ? relative.string() : fs::absolute(file).lexically_normal().string()) {
        const auto byte = static_cast<unsigned char>(c);
        uri += std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", byte);
    }
    return uri;
}

Json location_of(const Place& place) {
    return {{"physicalLocation",
             {{"artifactLocation", {{"uri", uri_of(place.file)}}}, {"region", {{"startLine", place.line}}}}}};
}

Json sarif_result(const Finding& finding) {
    Json result = {
        {"ruleId", name_of(finding.kind)},
        {"level", finding.severity == Severity::Error ? "error" : "warning"},
        {"message",
         {{"text", finding.remedy.empty() ? finding.message : fmt::format("{}; {}", finding.message, finding.remedy)}}},
        {"occurrenceCount", finding.count},
        {"locations", Json::array()},
        {"relatedLocations", Json::array()}};
    if (!finding.place.file.empty()) result["locations"].push_back(location_of(finding.place));
    for (const Note& note : finding.notes) {
        Json related = note.place.file.empty() ? Json::object() : location_of(note.place);
        related["id"] = result["relatedLocations"].size();
        related["message"] = {{"text", note.message}};
        result["relatedLocations"].push_back(related);
    }
    return result;
}

Json sarif_report(const Outcome& outcome) {
    Json rules = Json::array();
    for (int kind = 0; kind < kKindCount; ++kind) rules.push_back({{"id", name_of(static_cast<Kind>(kind))}});
    Json results = Json::array();
    for (const Finding& finding : outcome.findings) results.push_back(sarif_result(finding));
    const Json run = {{"tool", {{"driver", {{"name", "toprope"}, {"version", TOPROPE_VERSION}, {"rules", rules}}}}},
                      {"results", results}};
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({run})}};
}

bool is_replaceable(const std::string& content, const std::string& path) {
    const Json report = Json::parse(content, nullptr, false);
    const Json version = report.contains("version") ? report.at("version") : Json();
    const bool is_own = report.contains("format") && report.at("format") == "toprope-check";
    if (is_own && version.is_number() && version > kReportVersion) {
        throw Failure(kExitUsage,
                      fmt::format("{} has format version {}, and this toprope writes {}; give --report another file",
                                  path, version.dump(), kReportVersion));
    }
    return is_own || (report.contains("runs") && version == "2.1.0");
}

}  // namespace

Outcome outcome_of(const Journal& journal, const Suppressions& suppressions) {
    std::vector<Finding> folded;
    std::map<FindingIdentity, size_t> positions;
    for (const Finding& finding : journal.findings) {
        const auto [entry, is_new] = positions.try_emplace(identity_of(finding), folded.size());
        if (is_new) {
            folded.push_back(finding);
        } else {
            folded[entry->second].count += finding.count;
            folded[entry->second].stopped_program |= finding.stopped_program;
        }
    }
    Outcome outcome;
    outcome.launches = journal.launches;
    for (Finding& finding : folded) {
        if (suppressions.matches(finding)) {
            ++outcome.suppressed;
            continue;
        }
        const bool is_error = finding.severity == Severity::Error;
        ++(is_error ? outcome.errors : outcome.warnings);
        if (is_error && outcome.status != kExitFinding) outcome.status = exit_status_of(finding);
        outcome.findings.push_back(std::move(finding));
    }
    return outcome;
}

std::string summary_line(const Outcome& outcome) {
    if (outcome.launches == 0 && outcome.findings.empty() && outcome.suppressed == 0)
        return "toprope check: no kernel was launched, so nothing was checked";
    std::vector<std::string> parts;
    if (outcome.errors != 0) parts.push_back(counted(outcome.errors, "error", "errors"));
    if (outcome.warnings != 0) parts.push_back(counted(outcome.warnings, "warning", "warnings"));
    if (parts.empty()) parts.emplace_back("no findings");
    return fmt::format("toprope check: {} in {}{}", fmt::join(parts, " and "),
                       counted(outcome.launches, "launch", "launches"),
                       outcome.suppressed == 0 ? "" : fmt::format(" ({} suppressed)", outcome.suppressed));
}

void check_report_path(const std::string& path) {
    if (fs::is_directory(path))
        throw Failure(kExitUsage, fmt::format("--report names a file, and {} is a folder", path));
    for (fs::path folder = fs::path(path).parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        if (fs::exists(folder) && !fs::is_directory(folder))
            throw Failure(kExitUsage,
                          fmt::format("--report cannot write {}: {} is not a folder", path, folder.string()));
    }
    if (!fs::is_regular_file(path)) return;
    const std::string content = read_file(path);
    if (trim(content).empty() || is_replaceable(content, path)) return;
    throw Failure(kExitUsage, fmt::format("--report would overwrite {}, which is not a report", path));
}

void write_report(const std::string& path, const Outcome& outcome) {
    const std::string name = lower_case(path);
    const bool is_sarif = name.ends_with(".sarif") || name.ends_with(".sarif.json");
    write_file(path, json_text(is_sarif ? sarif_report(outcome) : own_report(outcome), 2) + "\n");
}

}  // namespace toprope::cli

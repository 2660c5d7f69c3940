#include "base/journal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/finding_json.h"
#include "base/text.h"

namespace toprope {
namespace {

using Json = nlohmann::ordered_json;

Place place_in(const Json& object) { return {object.value("file", ""), object.value("line", 0U)}; }

Finding finding_in(const Json& object) {
    Finding finding{kind_named(object.value("kind", "")).value_or(Kind::HostMisuse), place_in(object),
                    object.value("message", ""), object.value("remedy", "")};
    for (const Json& note : object.value("notes", Json::array())) {
        finding.notes.push_back({place_in(note), note.value("message", "")});
    }
    finding.severity = object.value("severity", "") == "warning" ? Severity::Warning : Severity::Error;
    finding.context = object.value("context", "");
    finding.count = object.value("count", uint64_t{1});
    finding.stopped_program = object.value("stopped_program", false);
    return finding;
}

void record(const Json& entry) {
    const std::string path = environment(kJournalVariable);
    if (path.empty() || access(path.c_str(), F_OK) != 0 || append_to_file(path, json_text(entry, -1) + "\n")) return;
    fmt::print(stderr, "toprope: error: cannot write {}: {}\n", path, std::strerror(errno));
    unlink(path.c_str());
}

}  // namespace

Json to_json(const Finding& finding) {
    Json notes = Json::array();
    for (const Note& note : finding.notes) {
        notes.push_back({{"file", note.place.file}, {"line", note.place.line}, {"message", note.message}});
    }
    return {{"kind", name_of(finding.kind)}, {"severity", finding.severity == Severity::Error ? "error" : "warning"},
            {"file", finding.place.file},    {"line", finding.place.line},
            {"message", finding.message},    {"notes", notes},
            {"context", finding.context},    {"remedy", finding.remedy},
            {"count", finding.count},        {"stopped_program", finding.stopped_program}};
}

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

bool is_check_requested() { return environment(kCheckVariable) == "1"; }

void journal_finding(const Finding& finding) { record(to_json(finding)); }

void journal_launches(uint64_t count) { record({{"launches", count}}); }

Journal read_journal(const std::filesystem::path& path) {
    Journal journal;
    const std::optional<std::string> content = try_read_file(path);
    if (!content) {
        throw Failure(kExitSystemError,
                      fmt::format("the program's findings could not be kept in {}, so the run proves nothing; make "
                                  "room there, or set TMPDIR to another folder",
                                  path.parent_path().parent_path().string()));
    }
    for (const std::string_view line : split(*content, '\n')) {
        // A program that was killed may have left half a line.
        const Json entry = Json::parse(line, nullptr, false);
        if (!entry.is_object()) continue;
        journal.launches += entry.value("launches", uint64_t{0});
        if (entry.contains("kind")) journal.findings.push_back(finding_in(entry));
    }
    return journal;
}

}  // namespace toprope

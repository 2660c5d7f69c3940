#include "base/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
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

void record(const Json& entry) {
    const std::string path = environment(kJournalVariable);
    if (path.empty() || access(path.c_str(), F_OK) != 0 || append_to_file(path, json_text(entry, -1) + "\n")) return;
    fmt::print(stderr, "toprope: error: cannot write {}: {}\n", path, std::strerror(errno));
    unlink(path.c_str());
}

fs::path tally_path(fs::path journal) { return journal += "-tally"; }

Tally* map_tally() {
    const std::string path = environment(kJournalVariable);
    const int file = path.empty() ? -1 : open(tally_path(path).c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return nullptr;
    void* const memory = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? nullptr : static_cast<Tally*>(memory);
}

}  // namespace

Finding finding_from(const Json& object) {
    Finding finding{kind_named(object.value("kind", "")).value_or(Kind::HostMisuse), place_in(object),
                    object.value("message", ""), object.value("remedy", "")};
    for (const Json& note : object.value("notes", Json::array())) {
        finding.notes.push_back({place_in(note), note.value("message", "")});
    }
    for (const Json& caller : object.value("stack", Json::array())) finding.stack.push_back(place_in(caller));
    finding.severity = object.value("severity", "") == "warning" ? Severity::Warning : Severity::Error;
    finding.context = object.value("context", "");
    finding.count = object.value("count", uint64_t{1});
    finding.stopped_program = object.value("stopped_program", false);
    return finding;
}

Json to_json(const Finding& finding) {
    Json notes = Json::array();
    for (const Note& note : finding.notes) {
        notes.push_back({{"file", note.place.file}, {"line", note.place.line}, {"message", note.message}});
    }
    Json stack = Json::array();
    for (const Place& caller : finding.stack) stack.push_back({{"file", caller.file}, {"line", caller.line}});
    return {{"kind", name_of(finding.kind)},
            {"severity", finding.severity == Severity::Error ? "error" : "warning"},
            {"file", finding.place.file},
            {"line", finding.place.line},
            {"stack", stack},
            {"message", finding.message},
            {"notes", notes},
            {"context", finding.context},
            {"remedy", finding.remedy},
            {"count", finding.count},
            {"stopped_program", finding.stopped_program}};
}

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

bool is_check_requested() { return environment(kCheckVariable) == "1"; }

bool is_non_finite_check_requested() {
    static const bool is_requested = environment(kNonFiniteVariable) == "1";
    return is_requested;
}

void journal_finding(const Finding& finding) {
    Json entry = to_json(finding);
    entry["held"] = finding.was_held;
    record(entry);
}

void journal_setback(const Setback& setback) {
    record({{"subject", setback.subject}, {"status", setback.status}, {"cause", setback.cause}});
}

void journal_kernel(std::string_view name) { record({{"kernel", name}}); }

void journal_count(uint64_t Tally::* counter, uint64_t count) {
    static Tally* const tally = map_tally();
    if (tally != nullptr) std::atomic_ref(tally->*counter) += count;
}

void create_journal(const std::filesystem::path& path) {
    write_file(path, "");
    write_file(tally_path(path), std::string(sizeof(Tally), '\0'));
}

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
        if (entry.contains("kind"))
            journal.findings.emplace_back(finding_from(entry)).was_held = entry.value("held", false);
        if (entry.contains("kernel")) journal.kernels.insert(entry.value("kernel", ""));
        if (!entry.contains("subject")) continue;
        const Setback setback{entry.value("subject", ""), entry.value("status", 0), entry.value("cause", "")};
        std::erase_if(journal.setbacks, [&](const Setback& earlier) { return earlier.subject == setback.subject; });
        if (setback.status != 0) journal.setbacks.push_back(setback);
    }
    read_file(tally_path(path)).copy(reinterpret_cast<char*>(&journal.tally), sizeof(Tally));
    return journal;
}

void add_to_outer_journal(const Journal& journal) {
    for (const Finding& finding : journal.findings) journal_finding(finding);
    for (const Setback& setback : journal.setbacks) journal_setback(setback);
    for (const std::string& kernel : journal.kernels) journal_kernel(kernel);
    for (const auto counter :
         {&Tally::starts, &Tally::submitted_launches, &Tally::ended_launches, &Tally::checked_launches,
          &Tally::launches_without_hooks, &Tally::skipped_launches, &Tally::crashes})
        journal_count(counter, journal.tally.*counter);
}

}  // namespace toprope

#include "base/finding.h"

#include <fmt/format.h>

#include <array>

#include "base/callers.h"
#include "base/exit_status.h"
#include "base/files.h"
#include "base/text.h"

namespace toprope {
namespace {

constexpr std::array<std::string_view, kKindCount> kKindNames = {
    "pipe-race",        "core-race",    "out-of-bounds", "misaligned",   "buffer-overflow", "uninitialized",
    "use-after-free",   "queue-misuse", "event-misuse",  "deadlock",     "bad-parameter",   "host-misuse",
    "integer-overflow", "non-finite",   "assertion",     "unimplemented"};

std::string render_line(const Place& place, std::string_view label, std::string_view message, bool show_source) {
    if (place.file.empty()) return fmt::format("{}{}: {}\n", label == "note" ? "" : "toprope: ", label, message);
    std::string text = fmt::format("{}:{}: {}: {}\n", place.file, place.line, label, message);
    if (const auto source = show_source ? source_line(place) : std::nullopt) {
        text += fmt::format("{:5} | {}\n", place.line, *source);
    }
    return text;
}

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::optional<Kind> kind_named(std::string_view name) {
    const auto* const found = std::ranges::find(kKindNames, name);
    if (found == kKindNames.end()) return std::nullopt;
    return static_cast<Kind>(found - kKindNames.begin());
}

std::optional<std::string> source_line(const Place& place) {
    // #line may name anything, and a device or a pipe may never end.
    if (std::error_code error; !fs::is_regular_file(place.file, error)) return std::nullopt;
    const std::optional<std::string> content = try_read_file(place.file);
    if (!content) return std::nullopt;
    const std::vector<std::string_view> lines = split(*content, '\n');
    if (place.line == 0 || place.line > lines.size()) return std::nullopt;
    std::string_view line = lines[place.line - 1];
    if (line.ends_with('\r')) line.remove_suffix(1);
    return std::string(line);
}

FindingIdentity identity_of(const Finding& finding) {
    std::vector<Place> places{finding.place};
    if (!finding.notes.empty()) places.push_back(finding.notes.front().place);
    std::vector<Place> callers = finding.stack;
    // Two lines that race do so in both orders.
    if (finding.kind == Kind::PipeRace || finding.kind == Kind::CoreRace) {
        for (const Note& note : finding.notes) {
            if (note.message == kCalledFrom) callers.push_back(note.place);
        }
        std::ranges::sort(places);
        std::ranges::sort(callers);
    }
    places.insert(places.end(), callers.begin(), callers.end());
    return {finding.kind, finding.severity, places};
}

std::string render(const Finding& finding) {
    std::string text = render_line(finding.place, finding.severity == Severity::Error ? "error" : "warning",
                                   fmt::format("{} [{}]", finding.message, name_of(finding.kind)), true);
    const Place* shown = &finding.place;
    for (const Place& caller : finding.stack) {
        text += render_line(caller, "note", kCalledFrom, caller != *shown);
        shown = &caller;
    }
    for (const Note& note : finding.notes) {
        text += render_line(note.place, "note", note.message, note.place != *shown);
        shown = &note.place;
    }
    if (!finding.context.empty()) {
        const std::string repeats = finding.count > 1 ? fmt::format("; seen {} times in all", finding.count) : "";
        text += fmt::format("note: {}{}\n", finding.context, repeats);
    }
    if (!finding.remedy.empty()) text += fmt::format("note: {}\n", finding.remedy);
    return text;
}

int exit_status_of(const Finding& finding) {
    return finding.kind == Kind::Unimplemented ? kExitUnimplemented : kExitFinding;
}

}  // namespace toprope

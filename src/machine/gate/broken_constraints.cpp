// The tests that the compiler makes from the reference's table end here.
#include <fmt/format.h>

#include <cstdarg>

#include "base/symbolize.h"
#include "base/text.h"
#include "machine/core.h"
#include "machine/report.h"
#include "toprope/abi/constraints.h"

using namespace toprope;

void toprope_break_constraint(const char* message, const char* remedy, int64_t is_mild, int64_t cores, int64_t file,
                              int64_t line, const char* names, ...) noexcept {
    machine::Core* const core = machine::running_core;
    if (core == nullptr) return;
    const auto skipped_by =
        core->kind == abi::CoreKind::Cube ? abi::ConstrainedCores::Vector : abi::ConstrainedCores::Cube;
    if (core->is_mixed && static_cast<abi::ConstrainedCores>(cores) == skipped_by) return;
    const auto* const path = reinterpret_cast<const char*>(file);
    const Site site = path == nullptr ? Site::of_call(__builtin_return_address(0))
                      : *path == '\0' ? Site::of_call(reinterpret_cast<const void*>(line))
                                      : Site(path, static_cast<uint32_t>(line));
    va_list values;
    va_start(values, names);
    const auto describe = [&] {
        Finding finding{Kind::BadParameter, machine::place_of(site), message, remedy};
        if (finding.place.file.empty()) finding.place = machine::calling_place();
        const char* separator = "; here ";
        for (const std::string_view name : split(names, '\n')) {
            if (name.empty()) continue;
            finding.message += fmt::format("{}{} is {}", std::exchange(separator, ", "), name, va_arg(values, int64_t));
        }
        return finding;
    };
    // The message stands in for a second site, so that one call can break several constraints.
    core->observers.tell(machine::Misuse{Kind::BadParameter, site, describe, Site(message, 1),
                                         is_mild != 0 ? Severity::Warning : Severity::Error});
    va_end(values);
}

// Where an access came from, in a form cheap enough to keep for every one.
#pragma once

#include "base/finding.h"
#include "base/symbolize.h"
#include "machine/call_paths.h"
#include "machine/report.h"

namespace toprope::check {

// A site, or a return address that is looked up only for a report.
class Where {
public:
    Where() = default;
    // Its callers are those of the code that is running.
    explicit Where(Site site)
        : at_(site.file()), line_(site.line()), path_(at_ != nullptr ? machine::running_path : 0) {
        if (site.return_address() != nullptr) [[unlikely]]
            *this = in_kernel(site.return_address());
    }
    explicit Where(const void* return_address) : at_(return_address) {}

    static Where in_kernel(const void* return_address) {
        Where where(return_address);
        where.path_ = machine::running_path;
        return where;
    }

    Place place() const {
        if (at_ == nullptr) return {};
        return line_ == 0 ? machine::place_of_call(at_) : Place{static_cast<const char*>(at_), line_};
    }

    std::vector<Place> callers() const {
        return line_ == 0 && at_ != nullptr ? machine::callers_on(path_, at_) : machine::callers_on(path_);
    }

    size_t hash() const { return reinterpret_cast<uintptr_t>(at_) + line_ + size_t{path_} * 7; }
    bool operator==(const Where&) const = default;

private:
    const void* at_ = nullptr;
    uint32_t line_ = 0;
    machine::CallPath path_ = 0;
};

struct Source {
    const char* name;  // of the call; null for a raw pointer
    Where where;
    bool is_tensor;  // only these does the compiler's automatic synchronisation see
    bool is_atomic = false;

    const char* call() const { return name != nullptr ? name : "a pointer"; }
    bool operator==(const Source&) const = default;
};

}  // namespace toprope::check

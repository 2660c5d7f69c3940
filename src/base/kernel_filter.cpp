#include "base/kernel_filter.h"

#include <fnmatch.h>

#include <map>
#include <mutex>
#include <string>

#include "base/journal.h"
#include "base/text.h"

namespace toprope {
namespace {

// A launch keeps the spaces that its source had, as in `add<half, 8>`.
std::string without_spaces(std::string_view text) {
    std::string kept(text);
    std::erase(kept, ' ');
    return kept;
}

}  // namespace

bool names_kernel(std::string_view pattern, std::string_view kernel) {
    const std::string wanted = without_spaces(pattern);
    const std::string whole = without_spaces(kernel);
    const std::string plain = whole.substr(0, whole.find('<'));
    const auto fits = [&](const std::string& name) { return fnmatch(wanted.c_str(), name.c_str(), 0) == 0; };
    for (size_t begin = 0;; begin += 2) {
        if (fits(whole.substr(begin)) || fits(plain.substr(begin))) return true;
        begin = plain.find("::", begin);
        if (begin == std::string::npos) return false;
    }
}

bool is_kernel_chosen(std::string_view kernel) {
    static const auto* const patterns = new std::string(environment(kKernelsVariable));
    if (patterns->empty()) return true;
    static auto* const known = new std::map<std::string, bool, std::less<>>;
    static auto* const mutex = new std::mutex;
    const std::scoped_lock lock(*mutex);
    if (const auto found = known->find(kernel); found != known->end()) return found->second;
    journal_kernel(kernel);
    const auto fits = [&](std::string_view pattern) { return names_kernel(pattern, kernel); };
    return known->emplace(kernel, std::ranges::any_of(split(*patterns, '\n'), fits)).first->second;
}

}  // namespace toprope

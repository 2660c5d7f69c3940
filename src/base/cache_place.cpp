#include "base/cache_place.h"

#include "base/text.h"

namespace toprope {

fs::path cache_place() {
    if (const std::string path = environment("TOPROPE_CACHE"); !path.empty()) return fs::absolute(path);
    const std::string base = environment("XDG_CACHE_HOME");
    return (!base.empty() ? fs::path(base) : fs::path(environment("HOME")) / ".cache") / "toprope";
}

}  // namespace toprope

// From code addresses to source lines. Slow, so only for reports.
#pragma once

#include <span>
#include <vector>

#include "base/finding.h"

namespace toprope::machine {

// The innermost place in the user's own source, given instruction addresses from the innermost frame outwards.
// Unknown if the program has no debug information.
Place user_place(std::span<const void* const> instructions);

// The same for the call that will return to `return_address`.
Place place_of_call(const void* return_address);

// The same for the calling thread's stack.
Place calling_place();

// Every such place, with those of inlined calls, from the innermost outwards.
std::vector<Place> user_places(std::span<const void* const> instructions);
// The calls on the calling thread's stack, likewise.
std::vector<const void*> calling_instructions();

// Debug information has absolute paths; the compiler's own, which other places use, are usually relative.
std::string as_typed(std::string_view file);

// Whether an address lies in the program or one of its libraries, as constants do.
bool is_in_loaded_image(const void* address);

}  // namespace toprope::machine

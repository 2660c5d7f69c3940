// The input is an .om file, and then the body of one, behind a header that lets it past the checksum.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <string>

#include "acl/acl.h"
#include "acl/acl_op.h"
#include "tests/fuzz/fuzzer.h"

namespace {

void load(std::string_view model) {
    if (aclopLoad(model.data(), model.size()) != ACL_SUCCESS)
        require(aclGetRecentErrMsg() != nullptr, "a refusal has a message");
}

}  // namespace

void try_input(std::string_view input) {
    load(input);
    const std::array<uint64_t, 3> header{1, input.size(), XXH3_64bits(input.data(), input.size())};
    load(std::string("TOPROPEM").append(reinterpret_cast<const char*>(header.data()), sizeof header).append(input));
}

// The input is an .om file, and then the body of one, behind a header that lets it past the checksum.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <string>

#include "acl/acl.h"
#include "acl/acl_mdl.h"
#include "acl/acl_op.h"
#include "tests/fuzz/fuzzer.h"

namespace {

void load(std::string_view model) {
    if (aclopLoad(model.data(), model.size()) != ACL_SUCCESS)
        require(aclGetRecentErrMsg() != nullptr, "a refusal has a message");
    uint32_t id = 0;
    if (aclmdlLoadFromMem(model.data(), model.size(), &id) == ACL_SUCCESS)
        require(aclmdlUnload(id) == ACL_SUCCESS, "a model that loads can be unloaded");
    else
        require(aclGetRecentErrMsg() != nullptr, "a refusal has a message");
}

}  // namespace

void try_input(std::string_view input) {
    load(input);
    for (const uint64_t version : {1, 2}) {
        const std::array<uint64_t, 3> header{version, input.size(), XXH3_64bits(input.data(), input.size())};
        load(std::string("TOPROPEM").append(reinterpret_cast<const char*>(header.data()), sizeof header).append(input));
    }
}

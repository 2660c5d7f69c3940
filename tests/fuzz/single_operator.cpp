// The input is the JSON file of `atc --singleop`, which reaches the built-in operators' inference and tiling.
#include "acl/acl.h"
#include "acl/acl_op.h"
#include "base/files.h"
#include "tests/fuzz/fuzzer.h"

using namespace toprope;

void try_input(std::string_view input) {
    const TemporaryDirectory folder;
    const fs::path description = folder.path() / "operators.json";
    const fs::path out = folder.path() / "models";
    write_file(description, input);
    make_directories(out);
    if (topropeCompileSingleOperators(description.c_str(), out.c_str()) != ACL_SUCCESS)
        return require(aclGetRecentErrMsg() != nullptr && fs::is_empty(out), "a refusal has a message and no model");
    for (const fs::directory_entry& entry : fs::directory_iterator(out)) {
        const std::string model = read_file(entry.path());
        require(aclopLoad(model.data(), model.size()) == ACL_SUCCESS, "a model that atc makes can be loaded");
    }
}

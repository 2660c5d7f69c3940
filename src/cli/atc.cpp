// The vendor's model converter, for single operators.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>

#include "acl/acl_op.h"
#include "base/chip.h"
#include "base/exit_status.h"
#include "base/journal.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

// These tune the vendor's compiler, and change nothing here.
constexpr std::array kIgnored = {"--log",
                                 "--precision_mode",
                                 "--precision_mode_v2",
                                 "--op_select_implmode",
                                 "--optypelist_for_implmode",
                                 "--op_precision_mode",
                                 "--op_debug_level",
                                 "--op_debug_config",
                                 "--debug_dir",
                                 "--op_compiler_cache_mode",
                                 "--op_compiler_cache_dir",
                                 "--core_type",
                                 "--aicore_num",
                                 "--deterministic",
                                 "--disable_reuse_memory",
                                 "--host_env_os",
                                 "--host_env_cpu"};

void refuse_whole_models(std::span<const std::string> arguments) {
    for (const std::string& argument : arguments) {
        for (const std::string flag : {"--model", "--framework", "--weight", "--om"}) {
            if (argument != flag && !argument.starts_with(flag + '=')) continue;
            throw Failure(kExitUnimplemented,
                          fmt::format("atc {} is not implemented yet: ONNX, TensorFlow and other whole models cannot "
                                      "be converted, only single operators with --singleop",
                                      flag));
        }
    }
}

// The library takes its chip from the environment as it loads.
void compile(const std::string& description, const std::string& folder, const Chip& chip) {
    setenv("TOPROPE_SOC", chip.name, 1);
    unsetenv(kCheckVariable);  // a refusal is this command's error, and no finding
    void* const library = dlopen((compiler::toolkit() / "lib64/libtoprope.so").c_str(), RTLD_NOW);
    if (library == nullptr) throw Failure(kExitSystemError, dlerror());
    const aclError status = reinterpret_cast<decltype(&topropeCompileSingleOperators)>(
        dlsym(library, "topropeCompileSingleOperators"))(description.c_str(), folder.c_str());
    if (status == ACL_SUCCESS) return;
    const std::string message = reinterpret_cast<decltype(&aclGetRecentErrMsg)>(dlsym(library, "aclGetRecentErrMsg"))();
    const int exit_status = status == ACL_ERROR_INVALID_FILE          ? kExitUsage
                            : status == ACL_ERROR_WRITE_FILE          ? kExitSystemError
                            : status == ACL_ERROR_FEATURE_UNSUPPORTED ? kExitUnimplemented
                                                                      : kExitCompileError;
    throw Failure(exit_status, message.substr(message.find(": ") + std::strlen(": ")));
}

}  // namespace

int atc(std::span<const std::string> arguments) {
    refuse_whole_models(arguments);
    std::string description;
    std::string folder;
    std::string soc;
    CLI::App app("Makes single-operator models (.om) for aclopExecuteV2.", "atc");
    app.add_option("--singleop", description, "A JSON list of operators, with their tensors and attributes")
        ->type_name("FILE")
        ->required();
    app.add_option("--output", folder, "The folder for the models")->type_name("DIR")->required();
    app.add_option("--soc_version", soc, "The chip, such as Ascend910B1")->type_name("CHIP")->required();
    for (const char* flag : kIgnored) app.add_option(flag)->group("");
    app.footer("Examples:\n  atc --singleop=scale.json --output=models --soc_version=Ascend910B1");
    if (!parse(app, arguments)) return 0;
    build_in_journal(description, [&] { compile(description, folder, chip_named(soc)); });
    fmt::print("ATC run success: the models are in {}\n", folder);
    return 0;
}

}  // namespace toprope::cli

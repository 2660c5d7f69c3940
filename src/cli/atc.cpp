// The vendor's model converter.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>

#include "acl/acl_op.h"
#include "base/chip.h"
#include "base/exit_status.h"
#include "base/journal.h"
#include "base/outputs.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

// These tune the vendor's compiler, and change nothing here.
constexpr std::string_view kIgnored =
    "ac_parallel_enable aicore_num allow_hf32 atomic_clean_policy buffer_optimize check_report core_type debug_dir "
    "deterministic disable_reuse_memory display_model_info enable_single_stream enable_small_channel external_weight "
    "fusion_switch_file host_env_cpu host_env_os log modify_mixlist oo_constant_folding oo_dead_code_elimination "
    "oo_level op_bank_path op_compiler_cache_dir op_compiler_cache_mode op_debug_config op_debug_level "
    "op_precision_mode op_select_implmode optypelist_for_implmode tiling_schedule_optimize topo_sorting_mode";
// These would change what a model takes or gives.
constexpr std::string_view kUnimplemented =
    "compression_optimize_conf customize_dtypes input_shape_range insert_op_conf is_input_adjust_hw_layout "
    "is_output_adjust_hw_layout json keep_dtype om op_name_map weight";

struct ModelOption {
    const char* name;
    const char* form;
    const char* help;
};

// python/toprope_onnx/convert.py takes them under these names.
constexpr ModelOption kModelOptions[] = {
    {"input_shape", "SHAPES", "As \"x:1,3,224,224;y:-1,8~64\", where -1 and a range leave a size open"},
    {"input_format", "FORMAT", "NCHW (the default), NCDHW or ND"},
    {"dynamic_batch_size", "GEARS", "The sizes for a first dimension of -1, as 1,2,4"},
    {"dynamic_image_size", "GEARS", "The heights and widths, as \"224,224;448,448\""},
    {"dynamic_dims", "GEARS", "A size for each -1, as \"1,16;4,128\""},
    {"input_fp16_nodes", "NAMES", "The inputs that the program gives as float16"},
    {"out_nodes", "NAMES", "The outputs: the model's own, or NODE:INDEX"},
    {"output_type", "TYPE", "As FP16, or NODE:INDEX:FP16 for one"},
    {"precision_mode", "MODE", "must_keep_origin_dtype keeps float32 for your operators, which otherwise get float16"},
    {"precision_mode_v2", "MODE", "The same, as origin"},
};

struct Request {
    std::string description;
    std::string framework;
    std::string mode = "0";
    std::map<std::string, std::string> options;
};

void refuse_unimplemented(const CLI::App& app, const Request& request) {
    for (const std::string_view name : split(kUnimplemented, ' ')) {
        if (app.count(fmt::format("--{}", name)) != 0)
            throw Failure(kExitUnimplemented, fmt::format("atc --{} is not implemented yet", name));
    }
    if (request.mode != "0")
        throw Failure(kExitUnimplemented, fmt::format("atc --mode={} is not implemented yet", request.mode));
    if (is_one_of(request.framework, {"0", "1", "3"})) {
        throw Failure(kExitUnimplemented,
                      "Caffe, MindSpore and TensorFlow models are not implemented yet; export the model to ONNX, and "
                      "give --framework=5");
    }
}

void convert(const Request& request, const Chip& chip) {
    if (request.framework != "5") throw Failure(kExitUsage, "--model needs --framework=5, which means ONNX");
    check_output(fs::absolute(request.options.at("output") + ".om"), Output::Model, "--output");
    export_to_children({{"TOPROPE_SOC", chip.name}});
    unsetenv(kCheckVariable);
    Command command = onnx_helper(compiler::toolkit(), "convert");
    for (const auto& [name, value] : request.options) command.push_back(fmt::format("{}={}", name, value));
    const ProcessResult result = run_in_foreground(command);
    if (result.signal != 0)
        throw Failure(result.status, fmt::format("the conversion was ended by a signal: {}", strsignal(result.signal)));
    if (result.status != 0) throw Failure(result.status, "");
}

// The library takes its chip from the environment as it loads.
void compile_description(const std::string& description, const std::string& folder, const Chip& chip) {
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
    Request request;
    std::string& model = request.options["model"];
    std::string& output = request.options["output"];
    std::string soc;
    CLI::App app("Makes an offline model (.om) of an ONNX model, or of single operators.", "atc");
    CLI::Option* const whole = app.add_option("--model", model, "An ONNX model, for aclmdlExecute")->type_name("FILE");
    app.add_option("--framework", request.framework, "5, which means ONNX")->type_name("N");
    app.add_option("--singleop", request.description, "A JSON list of operators, for aclopExecuteV2")
        ->type_name("FILE")
        ->excludes(whole);
    app.add_option("--output", output, "The model's name without .om, or the folder for single operators")
        ->type_name("PATH");
    app.add_option("--soc_version", soc, "The chip, such as Ascend910B1")->type_name("CHIP");
    for (const auto& [name, form, help] : kModelOptions)
        app.add_option(fmt::format("--{}", name), request.options[name], help)->type_name(form);
    app.add_option("--mode", request.mode)->group("");
    for (const std::string_view names : {kIgnored, kUnimplemented}) {
        for (const std::string_view name : split(names, ' ')) app.add_option(fmt::format("--{}", name))->group("");
    }
    app.footer(
        "Examples:\n  atc --model=net.onnx --framework=5 --output=net --soc_version=Ascend910B1\n"
        "  atc --singleop=scale.json --output=models --soc_version=Ascend910B1");
    if (!parse(app, arguments)) return 0;
    refuse_unimplemented(app, request);
    if (model.empty() && request.description.empty()) throw Failure(kExitUsage, "--model or --singleop is required");
    if (output.empty()) throw Failure(kExitUsage, "--output is required");
    if (soc.empty()) throw Failure(kExitUsage, "--soc_version is required");
    if (!model.empty()) {
        build_in_journal(output + ".om", [&] { convert(request, chip_named(soc)); });
        return 0;
    }
    build_in_journal(request.description, [&] { compile_description(request.description, output, chip_named(soc)); });
    fmt::print("ATC run success: the models are in {}\n", output);
    return 0;
}

}  // namespace toprope::cli

// aclrtc: `toprope cc` on a source that the program holds as text.
#include <cstring>
#include <map>

#include "acl/acl_rt_compile.h"
#include "base/exit_status.h"
#include "base/files.h"
#include "base/process.h"
#include "operator_engine/operator.h"
#include "runtime/context.h"
#include "runtime/handles.h"
#include "runtime/status.h"

namespace toprope::runtime {
namespace {

struct Program {
    std::string name;
    std::string source;
    std::map<std::string, std::string> headers{};
    std::map<std::string, std::string> lowered_names{};  // by expression
    std::string log{};
    std::optional<std::string> binary{};
};

Handles<Program>& programs() {
    static auto* const instance = new Handles<Program>("program", ACL_ERROR_RTC_INVALID_PROG);
    return *instance;
}

template <class T>
T* given(T* pointer, const char* name) {
    if (pointer == nullptr) refuse(ACL_ERROR_RTC_INVALID_INPUT, "{} is null", name);
    return pointer;
}

const std::string& binary_of(const Program& program) {
    if (!program.binary) refuse(ACL_ERROR_RTC_INVALID_PROG, "{} has not been compiled", program.name);
    return *program.binary;
}

std::string as_literal(std::string_view text) { return fmt::format("R\"toprope({})toprope\"", text); }

// Each expression gets the entry that a kernel with a plain name has.
std::string with_entries(const Program& program) {
    std::string text = program.source + "\n";
    for (const auto& [expression, lowered] : program.lowered_names) {
        text += fmt::format(
            "extern \"C\" __attribute__((visibility(\"default\"))) void "
            "toprope_entry_v1_{}(::toprope::abi::KernelEntry* "
            "entry) {{ static constexpr auto kernel = {}; *entry = ::toprope::entry_of({}, kernel); }}\n",
            lowered, expression, as_literal(expression));
    }
    return text;
}

void compile(Program& program, std::span<const char* const> options) {
    const TemporaryDirectory folder;
    const fs::path source = folder.path() / "source" / fs::path(program.name).filename();
    const fs::path output = folder.path() / "binary.so";
    write_file(source, with_entries(program));
    for (const auto& [name, text] : program.headers) write_file(folder.path() / "include" / name, text);
    // The program gets a failure as a status, so a `toprope check` around it need not hear of it.
    Command command{"/usr/bin/env", "--unset=TOPROPE_JOURNAL", (operators::toolkit_folder() / "bin/toprope").string(),
                    "cc", "-shared", "--launch-functions", "-I" + (folder.path() / "include").string(),
                    fmt::format("--npu-soc={}", runtime::current_device().chip.name),
                    // Reports then show the program's name, and not a folder that is gone.
                    fmt::format("-ffile-prefix-map={}/=", source.parent_path().string())};
    for (const char* option : options) command.emplace_back(given(option, "an option"));
    append(command, {"-x", "asc", source.string(), "-o", output.string()});
    const ProcessResult result = run_process(command, toprope::Capture::Both);
    program.log = result.text;
    program.binary.reset();
    if (result.status != 0) {
        refuse(result.status == kExitUsage ? ACL_ERROR_RTC_INVALID_OPTION : ACL_ERROR_RTC_COMPILATION,
               "{} does not compile:\n{}", program.name, program.log);
    }
    program.binary = read_file(output);
}

}  // namespace
}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

aclError aclrtcCreateProg(aclrtcProg* prog, const char* src, const char* name, int numHeaders, const char** headers,
                          const char** includeNames) {
    return acl_call(__func__, [&] {
        if (prog == nullptr) refuse(ACL_ERROR_RTC_INVALID_PROG, "prog is null");
        if (numHeaders < 0) refuse(ACL_ERROR_RTC_INVALID_INPUT, "numHeaders is {}", numHeaders);
        const bool is_named = name != nullptr && fs::path(name).has_stem();
        const auto program = std::make_shared<Program>(Program{is_named ? name : "default_program", given(src, "src")});
        for (int index = 0; index < numHeaders; ++index) {
            const fs::path path =
                fs::path(given(given(includeNames, "includeNames")[index], "a header's name")).lexically_normal();
            if (!path.has_filename() || path.is_absolute() || *path.begin() == "..")
                refuse(ACL_ERROR_RTC_INVALID_INPUT, "the header's name '{}' must be a relative path without '..'",
                       path.string());
            program->headers[path.string()] = given(given(headers, "headers")[index], "a header");
        }
        *prog = programs().add(program);
    });
}

aclError aclrtcDestroyProg(aclrtcProg* prog) {
    return acl_call(__func__, [&] {
        programs().get(prog == nullptr ? nullptr : *prog);
        programs().remove(std::exchange(*prog, nullptr));
    });
}

aclError aclrtcAddNameExpr(aclrtcProg prog, const char* nameExpression) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Program> program = programs().get(prog);
        if (program->binary)
            refuse(ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION, "{} is compiled already", program->name);
        program->lowered_names.try_emplace(given(nameExpression, "nameExpression"),
                                           fmt::format("expression{}", program->lowered_names.size()));
    });
}

aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char** options) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Program> program = programs().get(prog);
        if (numOptions < 0 || (numOptions > 0 && options == nullptr))
            refuse(ACL_ERROR_RTC_INVALID_INPUT, "numOptions is {}, and options is {}", numOptions, fmt::ptr(options));
        try {
            compile(*program, {options, static_cast<size_t>(numOptions)});
        } catch (const Failure& failure) {
            refuse(ACL_ERROR_RTC_FAILURE, "{}", failure.what());
        }
    });
}

aclError aclrtcGetLoweredName(aclrtcProg prog, const char* nameExpression, const char** loweredName) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Program> program = programs().get(prog);
        if (!program->binary)
            refuse(ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION, "{} has not been compiled", program->name);
        const auto found = program->lowered_names.find(given(nameExpression, "nameExpression"));
        if (found == program->lowered_names.end())
            refuse(ACL_ERROR_RTC_NAME_EXPR_NOT_VALID, "{} was not given to aclrtcAddNameExpr", nameExpression);
        *given(loweredName, "loweredName") = found->second.c_str();
    });
}

aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t* binDataSizeRet) {
    return acl_call(__func__,
                    [&] { *given(binDataSizeRet, "binDataSizeRet") = binary_of(*programs().get(prog)).size(); });
}

aclError aclrtcGetBinData(aclrtcProg prog, char* binData) {
    return acl_call(__func__, [&] { std::ranges::copy(binary_of(*programs().get(prog)), given(binData, "binData")); });
}

aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t* logSizeRet) {
    return acl_call(__func__, [&] { *given(logSizeRet, "logSizeRet") = programs().get(prog)->log.size() + 1; });
}

aclError aclrtcGetCompileLog(aclrtcProg prog, char* log) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Program> program = programs().get(prog);
        std::memcpy(given(log, "log"), program->log.c_str(), program->log.size() + 1);
    });
}

#include "compiler/translation.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/input.h"
#include "base/text.h"
#include "compiler/clang_commands.h"
#include "compiler/kernel_prologue.h"
#include "compiler/repeats.h"
#include "compiler/run_tool.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

void refuse_if_huge(const fs::path& file, const Input& source, std::string_view when) {
    if (std::error_code error; fs::file_size(file, error) > kMostSourceBytes && !error) {
        throw Failure(kExitUsage, fmt::format("{} is larger than the limit of {} MiB{}", source.argument,
                                              kMostSourceBytes >> 20U, when));
    }
}

bool has_read(std::string_view text, std::string_view header) {
    return text.find(fmt::format("/{}\" 1", header)) != std::string_view::npos;
}

// Whether the user's files may test the kind of core where a constant is needed. `if ASCEND_IS_AIC` alone does not.
// A wrong yes only costs a pass.
bool tells_cores_apart(const Tokens& tokens) {
    for (const std::string& file : tokens.files()) {
        const std::string text = is_users_file(file) ? try_read_file(file).value_or("") : "";
        for (const std::string_view line : split(text, '\n')) {
            const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
            if (has("g_coreType") || (has("__DAV_") && (has("CUBE__") || has("VEC__"))) ||
                ((has("ASCEND_IS_AI") || has("ASCEND_IS_NOT_AI") || has("ASC_IS_AI")) &&
                 (has("constexpr") || !has("if"))))
                return true;
        }
    }
    return false;
}

class Translator {
public:
    Translator(const Options& options, Input source, std::string object)
        : options_(options), source_(std::move(source)), object_(std::move(object)) {
        refuse_if_huge(source_.argument, source_, "");
    }

    Translation translate() {
        Translation translation = translate_passes();
        if (options_.lists_dependencies) {
            const std::string& named = options_.dependency_file;
            write_file(named.empty() ? fs::path(object_).replace_extension(".d") : fs::path(named), dependencies_);
        }
        return translation;
    }

    // The texts of the device pass and, if it is asked for, of the host pass.
    std::pair<std::string, std::string> preprocess_sides(bool with_host) {
        std::future<Output> host;
        if (with_host) host = std::async(std::launch::async, [&] { return run(Side::Host, Cores::Any); });
        std::string device = text_of(run(options_.is_host_code ? Side::Host : Side::Device, Cores::Any));
        std::pair texts(std::move(device), with_host ? text_of(host.get()) : "");
        return includes_more_for(texts.first) ? preprocess_sides(with_host) : texts;
    }

private:
    struct Output {
        ToolRun run;
        std::string text{};
        std::string dependencies{};
    };

    Output run(Side side, Cores cores) const {
        const TemporaryDirectory folder;
        const fs::path text = folder.path() / "preprocessed.ii";
        const fs::path dependencies = folder.path() / "dependencies.d";
        Command command = preprocess_command(options_, source_, side, cores);
        if (has_intrinsics_) append(command, {"-include", internal_header("cce/without_headers.h")});
        if (options_.lists_dependencies) {
            append(command, {"-MF", dependencies.string()});
            // The rule would otherwise be named after the temporary file.
            if (!has_flag(options_.preprocess, "-MT") && !has_flag(options_.preprocess, "-MQ"))
                append(command, {"-MQ", object_});
        }
        append(command, {"-E", source_.argument, "-o", text.string()});
        Output output{run_tool(command, options_.verbose)};
        if (output.run.result.status != 0) return output;
        refuse_if_huge(text, source_, " once it is preprocessed");
        output.text = read_file(text);
        if (options_.lists_dependencies) output.dependencies = read_file(dependencies);
        return output;
    }

    std::string text_of(Output output) {
        const ProcessResult& result = output.run.result;
        if (result.status != 0 && result.signal == 0 && options_.hides_errors) {
            refuse_if_no_room(result.text);
            throw HiddenErrors();
        }
        if (result.status != 0 || is_first_time(result.text)) show(std::span(&output.run, 1));
        if (dependencies_.find(output.dependencies) == std::string::npos) dependencies_ += output.dependencies;
        return std::move(output.text);
    }

    // Plain C++ is spared the language's names, and a source that has our headers does not wait for them twice.
    bool includes_more_for(std::string_view text) {
        if (source_.language == Language::C || has_intrinsics_ || has_read(text, "toprope/ascendc/tensor.h"))
            return false;
        const Tokens tokens(text);
        if (source_.language == Language::Cxx && !has_read(text, kBuiltinsHeader) && uses_ascend_c(tokens)) {
            source_.language = Language::AscendC;
            return true;
        }
        has_intrinsics_ = !options_.rewrite.simt_kernels && !find_device_functions(tokens).empty();
        return has_intrinsics_;
    }

    Translation translate_passes() {
        if (source_.language == Language::C) return {Side::Host, text_of(run(Side::Host, Cores::Any)), "", "", false};
        const bool may_split = !options_.is_host_code && !options_.has_one_pass();
        const auto [device_text, host_text] = preprocess_sides(may_split);
        RewriteOptions rewriting = options_.rewrite;
        rewriting.has_workspace = options_.defines("HAVE_WORKSPACE");
        rewriting.has_tiling = options_.defines("HAVE_TILING");
        rewriting.drops_launches = options_.defines("__TOPROPE_OPERATOR__");
        RewriteOptions for_host = rewriting;
        for_host.side = Side::Host;
        std::future<std::string> for_host_pass;
        if (may_split)
            for_host_pass =
                std::async(std::launch::async, [&, text = &host_text] { return rewrite(Tokens(*text), for_host); });
        const Tokens tokens(device_text);
        const std::vector<DeviceFunction> functions = find_device_functions(tokens);
        const bool is_ascend_c = has_read(device_text, kBuiltinsHeader);
        if (may_split && functions.empty()) return {Side::Host, for_host_pass.get(), "", "", is_ascend_c};

        rewriting.side = may_split ? Side::Device : Side::Both;
        Translation translation = translate_device_code(tokens, rewriting);
        translation.is_ascend_c = is_ascend_c;
        translation.has_template_kernels =
            std::ranges::any_of(functions, [](const DeviceFunction& one) { return one.is_kernel && one.is_template; });
        if (may_split) translation.host_text = for_host_pass.get();
        return translation;
    }

    Translation translate_device_code(const Tokens& tokens, RewriteOptions rewriting) {
        const Side side = rewriting.side;
        if (options_.chip->architecture->has_combined_cores || options_.is_host_code || !tells_cores_apart(tokens))
            return {side, rewrite(tokens, rewriting)};
        std::future<Output> for_cube = std::async(std::launch::async, [&] { return run(Side::Cube, Cores::Cube); });
        const std::string vector_text = text_of(run(side, Cores::Vector));
        const std::string cube_text = text_of(for_cube.get());
        const Tokens vector(vector_text);
        rewriting.has_twins = may_run_on_cube(vector, rewriting);
        Translation translation{side, rewrite(vector, rewriting)};
        rewriting.side = Side::Cube;
        if (rewriting.has_twins) translation.cube_text = rewrite(Tokens(cube_text), rewriting);
        return translation;
    }

    const Options& options_;
    Input source_;
    std::string object_;
    bool has_intrinsics_ = false;
    std::string dependencies_;
};

}  // namespace

Translation translate(const Options& options, const Input& source, const std::string& object) {
    return Translator(options, source, object).translate();
}

std::string preprocess_device_code(const Options& options, const Input& source) {
    return Translator(options, source, "").preprocess_sides(false).first;
}

}  // namespace toprope::compiler

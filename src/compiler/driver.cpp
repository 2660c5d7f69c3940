#include "compiler/driver.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/exit_status.h"
#include "base/outputs.h"
#include "base/text.h"
#include "compiler/launch_functions.h"
#include "compiler/steps.h"

namespace toprope::compiler {
namespace {

std::string output_for(const Options& options, const Input& source, const char* extension) {
    return options.output.empty() ? fs::path(source.argument).filename().replace_extension(extension).string()
                                  : options.output;
}

// A header that is unchanged keeps its time, so that nothing is rebuilt for it.
void write_launch_headers(const Options& options, const Input& source, const fs::path& folder) {
    const std::string text = preprocess_device_code(options, source);
    const Tokens tokens(text);
    for (const DeviceFunction& function : find_device_functions(tokens)) {
        if (!has_launch_function(function)) continue;
        const fs::path path = folder / fmt::format("aclrtlaunch_{}.h", tokens[function.name].text);
        const std::string header = launch_header(tokens, function);
        if (try_read_file(path) != header) write_output(path, Output::Header, "--launch-headers", header);
    }
}

void build_one(const Options& options, const Steps& steps, const Input& source) {
    if (options.goal == Goal::Dependencies) return steps.list_dependencies(source);
    if (options.goal == Goal::LaunchHeaders) return write_launch_headers(options, source, options.output);
    const std::string output = output_for(options, source, options.goal == Goal::Assembly ? ".s" : ".o");
    const Translation translated = translate(options, source, output);
    if (options.goal != Goal::Rewritten)
        steps.compile(source, translated, output);
    else if (options.output.empty())
        fmt::print("{}", translated.text);
    else
        write_file(output, translated.text);
}

void check_outputs_of(const Options& options, const Input& source) {
    if (options.goal == Goal::SyntaxCheck || options.goal == Goal::LaunchHeaders) return;
    const Output kind = options.goal == Goal::Assembly       ? Output::Assembly
                        : options.goal == Goal::Rewritten    ? Output::Preprocessed
                        : options.goal == Goal::Dependencies ? Output::Dependencies
                                                             : Output::Binary;
    const bool is_linked = options.goal <= Goal::StaticLibrary;
    const fs::path output = is_linked && options.output.empty()
                                ? "a.out"
                                : output_for(options, source, kind == Output::Assembly ? ".s" : ".o");
    if (!options.output.empty() || kind == Output::Binary || kind == Output::Assembly)
        check_output(output, kind, "the output");
    if (options.lists_dependencies && options.dependency_file.empty())
        check_output(fs::path(output).replace_extension(".d"), Output::Dependencies, "-MD");
}

void check_outputs(const Options& options, size_t sources) {
    const bool is_per_source =
        options.goal == Goal::Object || options.goal == Goal::Assembly || options.goal == Goal::Rewritten;
    if (is_per_source && sources > 1 && !options.output.empty())
        throw Failure(kExitUsage, "-o names one file, and there are several sources");
    const fs::path folder = fs::path(options.output).parent_path();
    if (std::error_code error;
        options.goal != Goal::LaunchHeaders && !folder.empty() && !fs::is_directory(folder, error))
        throw Failure(kExitUsage, fmt::format("cannot write '{}': there is no such folder", options.output));
    for (const Input& input : options.inputs) {
        if (std::error_code error; fs::equivalent(input.argument, options.output, error)) {
            throw Failure(kExitUsage, fmt::format("the output '{}' would overwrite an input", options.output));
        }
    }
    for (const Input& input : options.inputs) {
        if (input.language != Language::Linkable || options.goal <= Goal::StaticLibrary)
            check_outputs_of(options, input);
    }
}

}  // namespace

void build(const Options& options) {
    std::vector<Input> sources = options.inputs;
    if (std::ranges::all_of(sources, [](const Input& input) { return input.argument.starts_with('-'); }))
        throw Failure(kExitUsage, "no input files");
    std::erase_if(sources, [](const Input& input) { return input.language == Language::Linkable; });
    check_outputs(options, sources.size());

    const Steps steps(options);
    if (options.goal > Goal::StaticLibrary) {
        for (const Input& source : sources) build_one(options, steps, source);
        return;
    }
    const std::string output = options.output.empty() ? "a.out" : options.output;
    if (options.is_cached) return write_file(output, read_file(build_cached(options)));
    const TemporaryDirectory folder;
    std::vector<std::string> objects;
    for (const Input& source : sources) {
        objects.push_back(
            (folder.path() / fmt::format("{}-{}.o", objects.size(), fs::path(source.argument).stem().string()))
                .string());
        steps.compile(source, translate(options, source, output), objects.back());
    }
    steps.link(objects, output);
}

}  // namespace toprope::compiler

// `toprope new`, and the same under the vendor's name, `msopgen gen`.
#include <fmt/format.h>

#include "base/chip.h"
#include "base/exit_status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "project/generator/generator.h"

namespace toprope::cli {
namespace {

constexpr const char* kMsopgenHelp = R"(Usage: msopgen gen -i SPEC.json -c ai_core-CHIP[,ai_core-CHIP...] [-out DIR]

Writes an operator project with skeleton kernels, as `toprope new SPEC.json` does.

  -out DIR    where; the current folder by default
  -op TYPE    only this one of the file's operators
  -m 1        add the operators to a project that exists
  -lan cpp    the only language
  -f NAME     aclnn builds libraries in place of an installer; for any other, no plugin is written

Examples:
  msopgen gen -i add.json -c ai_core-Ascend910B1 -lan cpp -out CustomOp
)";

struct NewRequest {
    std::string source;
    std::string out;
    std::vector<std::string> chips;
};

void add_family(generator::NewProject& project, std::string_view chip) {
    const std::string family = family_of(chip_named(chip).name);
    if (std::ranges::count(project.families, family) == 0) project.families.push_back(family);
}

void write(const generator::NewProject& project, const fs::path& folder) {
    generator::write_project(project, folder);
    for (const operators::Definition& definition : project.operators) {
        const fs::path kernel = folder / "op_kernel" / (operators::snake_case(definition.type) + ".cpp");
        fmt::print("Created {}: {} {}\n", definition.type,
                   project.is_add ? "an elementwise Add, whose kernel is" : "a skeleton; write its kernel in",
                   kernel.lexically_normal().string());
    }
}

void create(const NewRequest& request) {
    generator::NewProject project;
    const fs::path source = request.source;
    if (is_one_of(source.extension().string(), {".asc", ".cpp"})) {
        throw Failure(kExitUsage,
                      fmt::format("a single kernel needs no project: start from examples/add.asc and its host.h. "
                                  "For an operator project, give a name: toprope new {}",
                                  source.stem().string()));
    }
    project.is_add = !source.has_extension() && !source.has_parent_path();
    if (project.is_add)
        project.operators = {generator::add_named(request.source)};
    else
        project.operators = generator::read_specification(source);
    for (const std::string& chip : request.chips) add_family(project, chip);
    if (project.families.empty()) project.families = {"ascend910b", "ascend910_93"};
    const std::string usual = project.is_add ? request.source : project.operators.front().type;
    const std::string folder = request.out.empty() ? usual : request.out;
    write(project, folder);
    fmt::print("Next: toprope {} {}\n", project.is_add ? "test" : "build", shell_quoted(folder));
}

// By short name. The vendor's options have one dash however long they are, which CLI11 does not take.
std::map<std::string, std::string> msopgen_options(std::span<const std::string> arguments) {
    static const std::map<std::string, std::string> kNames = {
        {"--input", "-i"},     {"--compute_unit", "-c"}, {"--output", "-out"}, {"--language", "-lan"},
        {"--framework", "-f"}, {"--mode", "-m"},         {"--operator", "-op"}};
    std::map<std::string, std::string> options;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const size_t equals = arguments[i].find('=');
        const std::string name = arguments[i].substr(0, equals);
        const auto known = std::ranges::find_if(
            kNames, [&](const auto& names) { return names.first == name || names.second == name; });
        if (known == kNames.end())
            throw Failure(kExitUsage, fmt::format("msopgen gen has no option '{}'; see 'msopgen --help'", name));
        if (equals == std::string::npos && i + 1 == arguments.size())
            throw Failure(kExitUsage, fmt::format("{} needs a value", name));
        options[known->second] = equals != std::string::npos ? arguments[i].substr(equals + 1) : arguments[++i];
    }
    return options;
}

}  // namespace

int msopgen(std::span<const std::string> arguments) {
    const auto asks_for_help = [](const std::string& word) { return is_one_of(word, {"-h", "--help"}); };
    if (arguments.empty() || std::ranges::any_of(arguments, asks_for_help)) {
        fmt::print(arguments.empty() ? stderr : stdout, "{}", kMsopgenHelp);
        return arguments.empty() ? kExitUsage : 0;
    }
    if (arguments.front() != "gen") {
        throw Failure(is_one_of(arguments.front(), {"compile", "sim", "mi"}) ? kExitUnimplemented : kExitUsage,
                      fmt::format("'msopgen {}' is not implemented; only 'msopgen gen' is", arguments.front()));
    }
    std::map<std::string, std::string> options = msopgen_options(arguments.subspan(1));
    if (options["-i"].empty() || options["-c"].empty())
        throw Failure(kExitUsage, "msopgen gen needs -i SPEC.json and -c ai_core-CHIP");
    if (!is_one_of(lower_case(options["-lan"]), {"", "cpp"}))
        throw Failure(kExitUnimplemented, "only Ascend C projects are implemented; pass -lan cpp");
    if (!is_one_of(options["-m"], {"", "0", "1"})) throw Failure(kExitUsage, "-m takes 0 or 1");
    generator::NewProject project;
    for (const std::string_view unit : split(options["-c"], ',')) {
        const size_t dash = unit.find('-');
        if (dash == std::string::npos ||
            !is_one_of(lower_case(trim(unit.substr(0, dash))), {"ai_core", "aicore", "vector_core"}))
            throw Failure(kExitUsage, fmt::format("-c takes ai_core-CHIP, as in ai_core-Ascend910B1, not '{}'", unit));
        add_family(project, trim(unit.substr(dash + 1)));
    }
    project.operators = generator::read_specification(options["-i"]);
    if (const std::string& only = options["-op"]; !only.empty()) {
        std::erase_if(project.operators, [&](const operators::Definition& one) { return one.type != only; });
        if (project.operators.empty())
            throw Failure(kExitUsage, fmt::format("{} has no operator {}", options["-i"], only));
    }
    const fs::path folder = options["-out"].empty() ? "." : options["-out"];
    project.makes_libraries = lower_case(options["-f"]) == "aclnn";
    project.only_operators = options["-m"] == "1";
    if (project.only_operators && !fs::is_directory(folder / "op_host"))
        throw Failure(kExitUsage, fmt::format("-m 1 adds to a project, and '{}' has no op_host/", folder.string()));
    write(project, folder);
    return 0;
}

void add_new_command(CLI::App& app) {
    const auto request = std::make_shared<NewRequest>();
    CLI::App& command = add_command(app, "new", "NAME | SPEC.json", "Create an operator project", R"(Examples:
  toprope new MyAdd --out my_add
  toprope new spec.json --soc Ascend310P3)");
    command
        .add_option("NAME-OR-SPEC", request->source,
                    "A name, for a working Add to start from; or an msopgen JSON file, for skeletons")
        ->type_name("FILE")
        ->required();
    command.add_option("--out", request->out, "The project's folder (default the name)")->type_name("DIR");
    add_list(command, "--soc", request->chips, "CHIP", "A chip that the operators list (default A2 and A3)");
    command.callback([request] { create(*request); });
}

}  // namespace toprope::cli

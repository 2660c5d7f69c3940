// The vendor's system test tool. `create` writes a case file, and `run` hands over to python/toprope/testing/.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/testing_module.h"
#include "project/builder/repository.h"

namespace toprope::cli {
namespace {

using Json = nlohmann::ordered_json;

struct RunOptions {
    std::string cases;
    std::string soc;
    std::string out = ".";
    std::string names = "all";
    std::string threshold;
    std::string configuration;
    std::string error_report = "false";
    uint32_t device = 0;
};

std::string spelling_of(ge::DataType type) {
    return type == ge::DT_BF16 ? "bfloat16" : lower_case(type_name(type)).substr(std::string_view("dt_").size());
}

Json description_of(const operators::Parameter& parameter, bool is_input) {
    Json described{{"format", Json::array()}, {"type", Json::array()}, {"shape", Json::array()}};
    for (const ge::Format format : parameter.formats) described["format"].push_back(format_name(format));
    for (const ge::DataType type : parameter.types) described["type"].push_back(spelling_of(type));
    if (is_input) {
        described["data_distribute"] = {"uniform"};
        described["value_range"] = Json::array({Json::array({0.1, 1.0})});
    }
    described["name"] = parameter.name + (parameter.presence == operators::Presence::Dynamic ? "0" : "");
    return described;
}

Json case_for(const operators::Definition& definition) {
    Json described{{"case_name", fmt::format("Test_{}_001", definition.type)},
                   {"op", definition.type},
                   {"input_desc", Json::array()},
                   {"output_desc", Json::array()}};
    for (const operators::Parameter& input : definition.inputs)
        described["input_desc"].push_back(description_of(input, true));
    for (const operators::Parameter& output : definition.outputs)
        described["output_desc"].push_back(description_of(output, false));
    for (const operators::Attribute& attribute : definition.attributes) {
        described["attr"].push_back({{"name", attribute.name},
                                     {"type", operators::snake_case(attribute.kind)},
                                     {"value", attribute.default_value}});
    }
    return described;
}

// A source's project may have its tiling elsewhere, or give it flags.
builder::Project project_with(const fs::path& source) {
    const fs::path folder = source.parent_path().parent_path();
    builder::Project project;
    project.host_sources = {source};
    if (source.parent_path().filename() != "op_host" || !fs::is_directory(folder / "op_kernel")) return project;
    project = builder::read_project(folder, true, "");
    if (const auto repository = builder::Repository::around(folder, {})) repository->complete(project, folder);
    return project;
}

bool registers(std::string source, const std::string& type) {
    std::erase_if(source, [](unsigned char letter) { return std::isspace(letter) != 0; });
    return source.find(fmt::format("OP_ADD({})", type)) != std::string::npos ||
           source.find(fmt::format("OP_ADD({},", type)) != std::string::npos;
}

void create(const std::string& input, const fs::path& out) {
    if (std::error_code error; !fs::is_regular_file(input, error) || fs::path(input).extension() != ".cpp")
        throw Failure(kExitUsage,
                      fmt::format("cannot read '{}': -i takes the .cpp file in op_host/ that has OP_ADD", input));
    const builder::Project project = project_with(fs::canonical(input));
    const builder::Json described = builder::describe_host_code(project, builder::compile_host_code(project));
    const std::string source = read_file(input);
    size_t written = 0;
    for (const auto& entry : described["operators"].items()) {
        if (!registers(source, entry.key())) continue;
        const fs::path file =
            out / fmt::format("{}_case_{:%Y%m%d%H%M%S}.json", entry.key(), fmt::localtime(std::time(nullptr)));
        if (fs::exists(file)) throw Failure(kExitUsage, fmt::format("'{}' exists; try again", file.string()));
        write_file(file, Json::array({case_for(operators::read_definition(entry.value(), ""))}).dump(4) + '\n');
        fmt::print("Wrote {}; fill in each shape, and add calc_expect_func_file\n", file.string());
        ++written;
    }
    if (written == 0) throw Failure(kExitUsage, fmt::format("'{}' has no OP_ADD; name the file that has", input));
}

void run_cases(const RunOptions& options) {
    export_to_children(MachineChoice{options.soc, 0, {}}.variables());
    const int status = run_testing_module("msopst run", "_msopst",
                                          {{"cases", options.cases},
                                           {"out", options.out},
                                           {"names", options.names},
                                           {"threshold", options.threshold},
                                           {"configuration", options.configuration},
                                           {"error_report", lower_case(options.error_report) == "true"},
                                           {"device", options.device}});
    if (status != 0) throw Failure(status, "");
}

// The vendor's tool has long options with one dash.
Command with_long_options(std::span<const std::string> arguments) {
    constexpr std::pair<std::string_view, const char*> kLong[] = {{"-out", "--output"},
                                                                  {"-soc", "--soc_version"},
                                                                  {"-err_thr", "--error_threshold"},
                                                                  {"-conf", "--config_file"},
                                                                  {"-err_report", "--error_report"}};
    Command words(arguments.begin(), arguments.end());
    for (std::string& word : words) {
        for (const auto& [given, meant] : kLong) {
            if (word.substr(0, word.find('=')) == given) word.replace(0, given.size(), meant);
        }
    }
    return words;
}

}  // namespace

int msopst(std::span<const std::string> arguments) {
    if (!arguments.empty() && arguments.front() == "ascendc_test")
        throw Failure(kExitUnimplemented, "msopst ascendc_test is not implemented yet; use 'msopst run'");
    CLI::App app("Makes and runs an operator's system test cases.", "msopst");
    app.require_subcommand(1);
    std::string source;
    std::string out = ".";
    CLI::App& creating = add_command(app, "create", "", "Write a case file for the operators of a host source",
                                     "Examples:\n  msopst create -i op_host/add_custom.cpp -out st");
    creating.add_option("-i,--input", source, "The source in op_host/ that has OP_ADD")->type_name("FILE")->required();
    creating.add_option("--output", out, "The folder for the file; also -out")->type_name("DIR");
    const CLI::Option* const model = creating.add_option("-m,--model")->group("");
    creating.add_flag("-q,--quiet")->group("");
    creating.callback([&] {
        if (model->count() != 0)
            throw Failure(kExitUnimplemented, "msopst create -m is not implemented yet; fill in the shapes by hand");
        create(source, out);
    });

    RunOptions options;
    CLI::App& running = add_command(app, "run", "", "Run the cases of a file on installed operators",
                                    "Examples:\n  msopst run -i st/add_case.json -soc Ascend910B1 -out st/out");
    running.add_option("-i,--input", options.cases, "The case file")->type_name("FILE")->required();
    running.add_option("--soc_version", options.soc, "The chip; also -soc")->type_name("CHIP")->required();
    running.add_option("--output", options.out, "The folder for the data and the report; also -out")->type_name("DIR");
    running.add_option("-c,--case_name", options.names, "Only these, with commas between them")->type_name("NAMES");
    running.add_option("-d,--device_id", options.device, "The device")->type_name("N");
    running.add_option("--error_threshold", options.threshold, "\"[error, share of wrong elements]\"; also -err_thr")
        ->type_name("LIST");
    running.add_option("--config_file", options.configuration, "An msopst.ini; also -conf")->type_name("FILE");
    running.add_option("--error_report", options.error_report, "List the wrong elements as CSV; also -err_report")
        ->check(CLI::IsMember({"true", "false"}, CLI::ignore_case));
    running.callback([&] { run_cases(options); });
    parse(app, with_long_options(arguments));
    return 0;
}

}  // namespace toprope::cli

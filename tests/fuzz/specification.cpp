// The input is the JSON file of `toprope new` and msopgen.
#include "base/exit_status.h"
#include "project/generator/generator.h"
#include "tests/fuzz/fuzzer.h"

using namespace toprope;

void try_input(std::string_view input) {
    static const TemporaryDirectory folder;
    const fs::path file = folder.path() / "operator.json";
    write_file(file, input);
    try {
        for (const operators::Definition& definition : generator::read_specification(file)) {
            for (const auto* side : {&definition.inputs, &definition.outputs}) {
                for (const operators::Parameter& tensor : *side) {
                    require(tensor.types.size() == definition.combinations &&
                                tensor.formats.size() == definition.combinations,
                            "each tensor has a type and a format for each combination");
                }
            }
        }
    } catch (const Failure& failure) {
        require(std::string_view(failure.what()).starts_with(file.native()), "a refusal names the file");
    }
}

// The three steps of a build. Each shows the compiler's messages, and throws a Failure if it fails.
#pragma once

#include <optional>
#include <string>

#include "common/files.h"
#include "compiler/options.h"

namespace toprope::compiler {

class Steps {
public:
    explicit Steps(const Options& options) : options_(options) {}

    // A source as the C++ compiler will see it. `object` names it in a dependency file.
    std::string preprocess(const Input& source, const std::string& object) const;
    std::string translate(const Input& source, const std::string& object) const;

    // Everything besides the text that decides what `compile` makes.
    Command compile_command(const Input& source) const;
    // Returns the warnings that it has shown.
    std::string compile(const Input& source, const std::string& translated, const std::string& output) const;

    // `objects` replace the sources among the inputs, in order.
    Command link_command(const std::vector<std::string>& objects) const;
    void link(const std::vector<std::string>& objects, const std::string& output) const;

    void list_dependencies(const Input& source) const;

private:
    Command base_command(const Input& source) const;
    Command preprocess_command(const Input& source, bool with_builtins) const;
    std::string run_preprocessor(const Input& source, const std::string& object, bool with_builtins,
                                 const Command& extra) const;
    std::string run(const Command& command, std::string_view compiled) const;

    const Options& options_;
    TemporaryDirectory scratch_;
};

}  // namespace toprope::compiler

// Compiling and linking. Each shows the compiler's messages, and throws a Failure if it fails.
#pragma once

#include <string>

#include "base/files.h"
#include "compiler/translation.h"

namespace toprope::compiler {

class Steps {
public:
    explicit Steps(const Options& options) : options_(options) {}

    const Options& options() const { return options_; }

    // Makes one object of all the passes. Returns the warnings that it has shown.
    std::string compile(const Input& source, const Translation& translation, const std::string& output) const;

    // `objects` replace the sources among the inputs, in order.
    Command link_command(const std::vector<std::string>& objects) const;
    bool links_other_files() const;
    void link(const std::vector<std::string>& objects, const std::string& output) const;

    void list_dependencies(const Input& source) const;

private:
    void run(const Command& command) const;

    const Options& options_;
    TemporaryDirectory scratch_;
};

}  // namespace toprope::compiler

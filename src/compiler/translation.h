// A source, preprocessed and rewritten for each pass that it needs.
#pragma once

#include <string>

#include "base/exit_status.h"
#include "compiler/options.h"

namespace toprope::compiler {

struct Translation {
    Side side;  // of `text`: the device's, unless one pass does it all
    std::string text;
    std::string cube_text{};  // empty unless cube cores need a pass of their own
    std::string host_text{};  // empty unless `text` is the device's
    bool is_ascend_c = true;
    bool has_template_kernels = false;  // of which the host pass must first say the instances
};

// The preprocessor refused a source, and the options ask for no message.
struct HiddenErrors : Failure {
    HiddenErrors() : Failure(kExitCompileError, "") {}
};

// These show the compiler's messages, and throw a Failure if it fails. `object` names the source in a dependency file.
Translation translate(const Options& options, const Input& source, const std::string& object);
std::string preprocess_device_code(const Options& options, const Input& source);

}  // namespace toprope::compiler

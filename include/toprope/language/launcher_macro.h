// Names a kernel twice, so that it can be launched whether or not the name means one function.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot be deduced through parentheses
#define TOPROPE_LAUNCHER(config, ...)                                                                           \
    ::toprope::launcher(                                                                                        \
        config,                                                                                                 \
        [&](auto toprope_take)                                                                                  \
            __toprope_generated__ -> decltype(toprope_take(__VA_ARGS__)) { return toprope_take(__VA_ARGS__); }, \
        [=](auto... toprope_arguments) __toprope_generated__ { __VA_ARGS__(toprope_arguments...); })
// NOLINTEND(bugprone-macro-parentheses)

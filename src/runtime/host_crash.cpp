// Tells `toprope check` and `toprope profile` of a crash in host code, whose status a script may swallow.
#include <csignal>

#include "base/journal.h"
#include "base/text.h"

namespace toprope::runtime {
namespace {

void on_crash(int number) {
    journal_count(&Tally::crashes);
    std::signal(number, SIG_DFL);
    std::raise(number);
}

// The machine's own handler comes later, and passes on what is not a kernel's.
[[gnu::constructor]] void install() {
    if (environment(kJournalVariable).empty()) return;
    journal_count(&Tally::crashes, 0);
    for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) {
        struct sigaction action{};
        sigaction(number, nullptr, &action);
        if (action.sa_handler != SIG_DFL) continue;  // whoever handles it may recover
        action.sa_handler = on_crash;
        sigaction(number, &action, nullptr);
    }
}

}  // namespace
}  // namespace toprope::runtime

#include "machine/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/journal.h"
#include "base/source_folders.h"
#include "base/suppressions.h"
#include "base/symbolize.h"
#include "machine/debugger.h"

namespace toprope::machine {
namespace {

constexpr size_t kMostQueuedBytes = size_t{1} << 20U;

struct Reports {
    std::recursive_mutex mutex;
    std::string output;
    std::atomic<bool> has_output{false};
    // Each entry counts the repeats that the journal does not have yet.
    std::map<FindingIdentity, Finding> shown;
    bool is_holding = false;
    std::vector<Finding> held;
};

void close_journal();

// Never destroyed: other threads may still report while the process exits.
Reports& reports() {
    static Reports* const instance = [] {
        std::atexit(close_journal);
        return new Reports;
    }();
    return *instance;
}

void close_journal() {
    Reports& all = reports();
    const std::scoped_lock lock(all.mutex);
    flush_output();
    for (auto& [identity, finding] : all.shown) {
        if (finding.count != 0) journal_finding(finding);
        finding.count = 0;
    }
}

void show(std::string_view text) {
    flush_output();
    std::cout.flush();
    std::fflush(stdout);
    std::fwrite(text.data(), 1, text.size(), stderr);
    std::fflush(stderr);
}

// Other threads are still running kernels, so destructors must not run.
[[noreturn]] void leave(int status) {
    close_journal();
    std::fflush(nullptr);
    _exit(status);
}

void hold(const Finding& finding) {
    std::vector<Finding>& held = reports().held;
    const auto same = std::ranges::find(held, identity_of(finding), identity_of);
    if (same == held.end()) {
        held.push_back(finding);
    } else {
        same->count += finding.count;
        same->stopped_program |= finding.stopped_program;
    }
}

void show_untaken() {
    int status = 0;
    for (const Finding& finding : take_findings()) {
        show(render(finding));
        if (status == 0 && finding.severity == Severity::Error) status = exit_status_of(finding);
    }
    if (status != 0) leave(status);
}

}  // namespace

Place place_of(Site site) {
    if (site.return_address() != nullptr) return place_of_call(site.return_address());
    return site.file() == nullptr ? Place{} : Place{source_path(site.file()), site.line()};
}

void queue_output(std::string_view text) {
    Reports& all = reports();
    const std::scoped_lock lock(all.mutex);
    all.output += text;
    all.has_output = true;
    if (all.output.size() > kMostQueuedBytes) flush_output();
}

void flush_output() {
    Reports& all = reports();
    if (!all.has_output) return;
    const std::scoped_lock lock(all.mutex);
    std::fwrite(all.output.data(), 1, all.output.size(), stdout);
    std::fflush(stdout);
    all.output.clear();
    all.has_output = false;
}

void report(const Finding& finding) {
    Reports& all = reports();
    const std::scoped_lock lock(all.mutex);
    if (all.is_holding && !Suppressions::from_environment().matches(finding)) hold(finding);
    const auto [entry, is_new] = all.shown.try_emplace(identity_of(finding), finding);
    if (!is_new) {
        entry->second.count += finding.count;
        return;
    }
    entry->second.count = 0;
    pause_at(finding);
    if (!all.is_holding && !Suppressions::from_environment().matches(finding)) show(render(finding));
    Finding journalled = finding;
    journalled.was_held = all.is_holding;
    journal_finding(journalled);
}

void stop(const Finding& finding) {
    reports().mutex.lock();  // held to the end, so that only one thread reports
    pause_at(finding);
    show(render(finding));
    Finding fatal = finding;
    fatal.stopped_program = true;
    journal_finding(fatal);
    leave(exit_status_of(finding));
}

void exit_with(int status, std::string_view message) {
    reports().mutex.lock();
    show(fmt::format("toprope: error: {}\n", message));
    journal_setback({std::string(message), status, std::string(message)});
    leave(status);
}

void show_last_words(std::string_view text) {
    const std::scoped_lock lock(reports().mutex);
    show(text);
    close_journal();
}

void hold_findings() {
    const std::scoped_lock lock(reports().mutex);
    if (!std::exchange(reports().is_holding, true)) std::atexit(show_untaken);
}

std::vector<Finding> take_findings() {
    const std::scoped_lock lock(reports().mutex);
    return std::exchange(reports().held, {});
}

bool holds_fault() {
    const std::scoped_lock lock(reports().mutex);
    return std::ranges::any_of(reports().held, &Finding::stopped_program);
}

void fail(Finding finding) {
    const std::scoped_lock lock(reports().mutex);
    if (!reports().is_holding) stop(finding);
    pause_at(finding);
    finding.stopped_program = finding.was_held = true;
    journal_finding(finding);
    hold(finding);
}

void count_launch_without_hooks() { journal_count(&Tally::launches_without_hooks); }

void count_checked_launch() { journal_count(&Tally::checked_launches); }

}  // namespace toprope::machine

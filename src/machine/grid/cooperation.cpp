#include "machine/grid/cooperation.h"

#include <fmt/format.h>

#include "machine/gate/client.h"
#include "machine/grid/launch.h"
#include "machine/pipes/order.h"
#include "machine/report.h"
#include "toprope/abi/cooperation.h"

namespace toprope::machine {
namespace {

// Documented.
constexpr uint32_t kFirstOfSyncAll = 11;
constexpr uint32_t kLastOfSyncAll = 14;
constexpr const char* kUseAnother = "use a flag from 0 to 10";

struct Cooperation {
    bool is_batch = false;
    uint32_t matmul_flags = 0;
    Site registration;
    std::optional<Site> sync_all;
    std::optional<Site> use_of_its_flag;
};

Cooperation& cooperation() { return client::block_local<Cooperation>(Site()); }

bool is_of_sync_all(uint32_t id) { return id >= kFirstOfSyncAll && id <= kLastOfSyncAll; }

void warn_of_sharing(Core& core, const Cooperation& own) {
    if (!own.sync_all || !own.use_of_its_flag) return;
    const auto describe = [&] {
        return Finding{Kind::EventMisuse, place_of(*own.use_of_its_flag),
                       "this cross-core flag is one of 11 to 14, which SyncAll uses too", kUseAnother}
            .with_note(place_of(*own.sync_all), "SyncAll is called here");
    };
    core.observers.tell(Misuse{Kind::EventMisuse, *own.use_of_its_flag, describe, *own.sync_all, Severity::Warning});
}

void report_clash(Core& core, uint32_t id, Site raised, Site sync_all) {
    note_misuse(core, Kind::EventMisuse, raised, [&] {
        return Finding{Kind::EventMisuse, place_of(raised),
                       fmt::format("cross-core flag {} is up while its receiver is in SyncAll, which uses flags 11 to "
                                   "14 and may take this one for its own",
                                   id),
                       kUseAnother}
            .with_note(place_of(sync_all), "SyncAll is called here");
    });
}

void enter_sync_all(Core& core, Site site) {
    drain_pipes(core, site);
    if (Cooperation& own = cooperation(); !own.sync_all) {
        own.sync_all = site;
        warn_of_sharing(core, own);
    }
    auto lock = core.launch->lock();
    Mailboxes& mailboxes = core.launch->mailboxes();
    Mailboxes::Attendance& attendance = mailboxes.attendances[core.id()];
    attendance = {attendance.count + 1, true, site};
    for (uint32_t id = kFirstOfSyncAll; id <= kLastOfSyncAll; ++id) {
        const auto box = mailboxes.boxes.find({Channel::Purpose::Flag, core.id(), id});
        if (box == mailboxes.boxes.end() || box->second.deliveries.empty()) continue;
        const Site raised = box->second.deliveries.front()->front().site;
        lock.unlock();
        return report_clash(core, id, raised, site);
    }
}

}  // namespace

bool is_in_batch_mode() { return cooperation().is_batch; }

void note_flag_use(Core& core, uint32_t id, Site site) {
    if (!core.observers.hears<Misuse>() || core.enclosing_call != nullptr) return;
    Cooperation& own = cooperation();
    if (id < own.matmul_flags) {
        note_misuse(core, Kind::EventMisuse, site, [&] {
            return Finding{Kind::EventMisuse, place_of(site),
                           fmt::format("cross-core flag {} is one of 0 to {}, which this kernel's Matmul objects use",
                                       id, own.matmul_flags - 1),
                           fmt::format("use a flag from {} to 10", own.matmul_flags)}
                .with_note(place_of(own.registration), "each object that is registered here takes two");
        });
    }
    if (!is_of_sync_all(id) || own.use_of_its_flag) return;
    own.use_of_its_flag = site;
    warn_of_sharing(core, own);
}

void note_flag_raised(Core& core, CoreId receiver, uint32_t id, Site site) {
    if (!is_of_sync_all(id) || !core.observers.hears<Misuse>()) return;
    auto lock = core.launch->lock();
    auto& attendances = core.launch->mailboxes().attendances;
    const Mailboxes::Attendance theirs = attendances[receiver];
    // A sender that has passed the barrier may be ahead of a receiver that has yet to be resumed.
    const bool clashes = theirs.is_inside && attendances[core.id()].count < theirs.count;
    lock.unlock();
    if (clashes) report_clash(core, id, site, theirs.site);
}

}  // namespace toprope::machine

namespace toprope::abi {

void declare_batch_mode() { machine::cooperation().is_batch = true; }

void reserve_matmul_flags(uint32_t count, Site site) {
    machine::cooperation().matmul_flags = count;
    machine::cooperation().registration = site;
}

void sync_all_by_flags(bool with_cube_cores, Site site) {
    machine::Core& core = machine::core_at(site);
    // A cube core walks past a barrier of the vector cores.
    const bool is_noted =
        core.observers.hears<machine::Misuse>() && (with_cube_cores || !core.is_mixed || core.member != 0);
    if (is_noted) machine::enter_sync_all(core, site);
    sync_all(0, with_cube_cores, site);
    if (!is_noted) return;
    const auto lock = core.launch->lock();
    core.launch->mailboxes().attendances[core.id()].is_inside = false;
}

}  // namespace toprope::abi

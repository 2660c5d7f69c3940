// The checker's view of the whole process. It installs itself when TOPROPE_CHECK is 1.
#pragma once

#include "check/host_order.h"
#include "machine/observer.h"

namespace toprope::check {

class Checker final : public machine::Observer {
public:
    // Null until it is first switched on.
    static Checker* instance();
    static bool is_on();
    // While nothing runs. Memory that was allocated before counts as written.
    static void switch_to(bool on);

    std::unique_ptr<machine::LaunchObserver> launch_started(const machine::LaunchSpec& launch) override;
    void allocated(machine::Allocation& allocation) override;
    void freeing(const machine::HostOperation& operation, machine::Allocation& allocation) override;
    void host_copy(const machine::HostOperation& operation, Region dst, Region src, size_t bytes) override;
    void pinned_in_flight(const machine::HostOperation& operation, const char* data, size_t bytes,
                          bool written) override {
        host_order_.pinned_in_flight(operation, data, bytes, written);
    }
    void submitted(const void* stream, uint64_t ticket) override { host_order_.submitted(stream, ticket); }
    void stream_waits(const void* stream, const void* other, uint64_t other_ticket) override {
        host_order_.stream_waits(stream, other, other_ticket);
    }
    void host_synchronised(const void* stream, uint64_t ticket) override {
        host_order_.host_synchronised(stream, ticket);
    }

    // The host's own code, in a checked build, touches memory that the runtime allocated.
    void host_access(const char* address, size_t bytes, bool writes, const void* return_address);

private:
    void use(const machine::HostOperation& operation, machine::Allocation& allocation, const Interval& bytes,
             bool writes, bool frees = false);

    HostOrder host_order_;
};

}  // namespace toprope::check

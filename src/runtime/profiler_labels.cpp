#include <string_view>

#include "acl/acl_prof.h"
#include "runtime/status.h"

using namespace toprope::runtime;

namespace {

thread_local uint64_t open_ranges = 0;

}  // namespace

uint64_t aclprofStr2Id(const char* message) {
    return message == nullptr ? UINT64_MAX : std::hash<std::string_view>{}(message);
}

aclError aclprofRangePushEx(aclprofEventAttributes* attributes) {
    return acl_call(__func__, [&] {
        required(required(attributes, "attr").message.tensorInfo, "attr->message.tensorInfo");
        ++open_ranges;
    });
}

aclError aclprofRangePop() {
    return acl_call(__func__, [&] {
        if (open_ranges == 0) refuse(ACL_ERROR_INVALID_PARAM, "this thread has pushed no range");
        --open_ranges;
    });
}

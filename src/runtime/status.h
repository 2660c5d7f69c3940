// How an ACL call fails: it throws, and its entry point turns that into a status and a message.
#pragma once

#include <fmt/format.h>

#include <new>
#include <string>
#include <system_error>

#include "acl/acl.h"
#include "runtime/log.h"
#include "runtime/refusals.h"

namespace toprope::runtime {

template <class... Arguments>
[[noreturn]] void refuse(aclError status, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw Refusal{status, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

template <class T>
T& required(T* pointer, const char* name) {
    if (pointer == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "{} is null", name);
    return *pointer;
}

// Keeps the message for aclGetRecentErrMsg and logs it. Returns the status.
aclError record_failure(const char* call, const Refusal& refusal);

template <class Body>
aclError acl_call(const char* call, Body&& body) {
    try {
        log(Module::Acl, Level::Info, "{}", call);
        body();
        return ACL_SUCCESS;
    } catch (const Refusal& refusal) {
        return record_failure(call, refusal);
    } catch (const std::bad_alloc&) {
        return record_failure(call, {ACL_ERROR_BAD_ALLOC, "the host is out of memory"});
    } catch (const std::system_error& error) {
        return record_failure(call, {ACL_ERROR_RT_INTERNAL_ERROR, error.what()});
    }
}

}  // namespace toprope::runtime

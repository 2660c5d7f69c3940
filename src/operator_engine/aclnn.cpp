// The aclnn runtime's objects: tensors, scalars, arrays, lists and executors.
#include <algorithm>

#include "aclnn/aclnn_base.h"
#include "operator_engine/executor.h"
#include "runtime/handles.h"

namespace toprope::operators {
namespace {

using runtime::acl_call;
using runtime::refuse;

struct Prepared : Executor {
    bool is_repeatable = false;
};

// An executor is a handle, so that one which has been used up is refused and not followed.
struct Executors {
    std::mutex mutex;
    std::map<const void*, std::shared_ptr<Prepared>> live;
};

Executors& executors() {
    static auto* const all = new Executors;
    return *all;
}

template <class T>
T& needed(T* pointer, const char* name) {
    if (pointer == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "{} is null", name);
    return *pointer;
}

std::shared_ptr<Prepared> prepared(const aclOpExecutor* handle) {
    if (handle == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "the executor is null");
    const std::scoped_lock lock(executors().mutex);
    const auto found = executors().live.find(handle);
    if (found == executors().live.end()) {
        refuse(ACLNN_ERR_PARAM_INVALID,
               "the executor has run or was destroyed; to run one again, call aclSetAclOpExecutorRepeatable first");
    }
    return found->second;
}

void forget(const aclOpExecutor* handle) {
    const std::scoped_lock lock(executors().mutex);
    executors().live.erase(handle);
}

template <class Array, class Item>
Array array_of(const Item* items, uint64_t count, const char* name) {
    Array array;
    if (count != 0) array.assign(&needed(items, name), items + count);
    return array;
}

// Null, with a recent error message, if `make` refuses.
template <class Make>
auto* create(const char* call, Make make) {
    decltype(make())* made = nullptr;
    acl_call(call, [&] { made = new decltype(make())(make()); });
    return made;
}

aclTensor tensor_of(const int64_t* dims, uint64_t rank, aclDataType type, const int64_t* strides, int64_t offset,
                    aclFormat format, const int64_t* storage_dims, uint64_t storage_rank, void* data) {
    if (rank > StridedCopy::kMostDims) refuse(ACLNN_ERR_PARAM_INVALID, "a tensor cannot have {} dimensions", rank);
    aclTensor tensor{Tensor::contiguous(static_cast<ge::DataType>(type), array_of<Dims>(dims, rank, "viewDims"), data)};
    if (offset < 0 || std::ranges::any_of(tensor.shape, [](int64_t dim) { return dim < 0; }))
        refuse(ACLNN_ERR_PARAM_INVALID, "the shape [{}] or the offset {} is negative", fmt::join(tensor.shape, ", "),
               offset);
    if (strides != nullptr) tensor.strides.assign(strides, strides + rank);
    if (storage_dims != nullptr) tensor.storage_shape.assign(storage_dims, storage_dims + storage_rank);
    tensor.offset = offset;
    tensor.format = format == ACL_FORMAT_UNDEFINED ? ge::FORMAT_ND : static_cast<ge::Format>(format);
    return tensor;
}

aclnnStatus hand_out(const char* call, const aclTensor* tensor, Dims Tensor::* member, int64_t** values,
                     uint64_t* count) {
    return acl_call(call, [&] {
        const Dims& dims = needed(tensor, "the tensor").*member;
        needed(count, "the pointer to the count") = dims.size();
        needed(values, "the pointer to the array");
        *values = new int64_t[dims.size()];
        std::ranges::copy(dims, *values);
    });
}

template <class Object, class Result, class Read>
aclnnStatus ask(const char* call, const Object* object, Result* result, Read read) {
    return acl_call(call, [&] {
        needed(result, "the pointer to the result") = static_cast<Result>(read(needed(object, "the object")));
    });
}

// The caller's tensor tells which is meant. Failing that, the index counts the tensors on that side.
aclnnStatus move_tensor(const char* call, const aclOpExecutor* executor, std::optional<bool> is_output, size_t index,
                        const std::function<const aclTensor*()>& which, void* address) {
    return acl_call(call, [&] {
        const aclTensor* const tensor = which();
        const std::shared_ptr<Prepared> target = prepared(executor);
        std::vector<std::pair<const aclTensor*, std::shared_ptr<Memory>>> slots;
        for (const Executor::Argument& argument : target->arguments) {
            if (argument.is_output == is_output.value_or(argument.is_output))
                slots.insert(slots.end(), argument.tensors.begin(), argument.tensors.end());
        }
        const auto matches = std::ranges::count(slots, tensor, [](const auto& slot) { return slot.first; });
        if (matches == 1)
            index = std::ranges::find(slots, tensor, [](const auto& slot) { return slot.first; }) - slots.begin();
        if (index >= slots.size())
            refuse(ACLNN_ERR_PARAM_INVALID, "the index is {}, and the executor has {} such tensors", index,
                   slots.size());
        tensor->memory->address = slots[index].second->address = address;
    });
}

aclnnStatus move_one(const char* call, const aclOpExecutor* executor, std::optional<bool> is_output, size_t index,
                     const aclTensor* tensor, void* address) {
    return move_tensor(call, executor, is_output, index, [&] { return &needed(tensor, "the tensor"); }, address);
}

aclnnStatus move_item(const char* call, const aclOpExecutor* executor, std::optional<bool> is_output, size_t item,
                      const aclTensorList* list, void* address) {
    const auto which = [&] {
        if (item >= needed(list, "the list").size())
            refuse(ACLNN_ERR_PARAM_INVALID, "the index is {}, and the list has {} tensors", item, list->size());
        return (*list)[item];
    };
    return move_tensor(call, executor, is_output, SIZE_MAX, which, address);
}

template <class T>
aclnnStatus destroy(const T* object) {
    delete object;
    return ACLNN_SUCCESS;
}

template <class List>
aclnnStatus destroy_list(const List* list) {
    if (list != nullptr) std::ranges::for_each(*list, [](const auto* item) { delete item; });
    return destroy(list);
}

constexpr auto kSize = [](const auto& array) { return array.size(); };

}  // namespace

aclnnStatus first_phase(const char* call, uint64_t* workspace_size, aclOpExecutor** executor,
                        const std::function<void(Executor&)>& build) {
    return acl_call(call, [&] {
        needed(workspace_size, "workspaceSize");
        needed(executor, "the pointer to the executor");
        auto made = std::make_shared<Prepared>();
        try {
            build(*made);
        } catch (const Json::exception& error) {
            refuse(ACLNN_ERR_INNER, "the operator's package is damaged; build it again ({})", error.what());
        }
        *workspace_size = made->workspace_bytes();
        *executor = static_cast<aclOpExecutor*>(runtime::new_handle());
        const std::scoped_lock lock(executors().mutex);
        executors().live[*executor] = std::move(made);
    });
}

aclnnStatus second_phase(const char* call, void* workspace, uint64_t workspace_size, aclOpExecutor* executor,
                         aclrtStream stream, const void* caller) {
    return acl_call(call, [&] {
        const std::shared_ptr<Prepared> target = prepared(executor);
        try {
            target->run(workspace, workspace_size, stream, caller);
        } catch (runtime::Refusal& refusal) {
            const bool is_aclnn = refusal.status == ACLNN_ERR_PARAM_NULLPTR ||
                                  refusal.status == ACLNN_ERR_PARAM_INVALID || refusal.status >= ACLNN_ERR_INNER;
            if (!is_aclnn) refusal.status = ACLNN_ERR_RUNTIME_ERROR;
            throw;
        }
        for (const Executor::Argument& argument : target->arguments) {
            for (const auto& [tensor, memory] : argument.tensors) {
                if (const std::optional<Dims> shape = target->computed_shape({.memory = memory}))
                    static_cast<Tensor&>(*const_cast<aclTensor*>(tensor)) = tensor->viewed(*shape);
            }
        }
        if (!target->is_repeatable) forget(executor);
    });
}

}  // namespace toprope::operators

using namespace toprope::operators;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnInit(const char* /*configPath*/) { return ACLNN_SUCCESS; }
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData) {
    return create(__func__, [&] {
        return tensor_of(viewDims, viewDimsNum, dataType, stride, offset, format, storageDims, storageDimsNum,
                         tensorData);
    });
}

aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                          const int64_t* stride, int64_t offset, aclFormat format, const int64_t* storageDims,
                          uint64_t storageDimsNum, void* tensorData) {
    return acl_call(__func__, [&] {
        needed(tensor, "the tensor") =
            tensor_of(viewDims, viewDimsNum, dataType, stride, offset, format, storageDims, storageDimsNum, tensorData);
    });
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
    return create(__func__, [&] {
        const auto type = static_cast<ge::DataType>(dataType);
        const int64_t bytes = ge::GetSizeInBytes(1, type);
        if (bytes < 0) refuse(ACLNN_ERR_PARAM_INVALID, "{} is not the type of a scalar", static_cast<int>(dataType));
        return aclScalar{{type, std::string(&needed(static_cast<const char*>(value), "the value"), bytes)}};
    });
}

#define TOPROPE_ARRAY(Name, Item, destroyer)                                                     \
    acl##Name* aclCreate##Name(Item const* value, uint64_t size) {                               \
        return create(__func__, [&] { return array_of<acl##Name>(value, size, "the values"); }); \
    }                                                                                            \
    aclnnStatus aclDestroy##Name(const acl##Name* array) { return destroyer(array); }            \
    aclnnStatus aclGet##Name##Size(const acl##Name* array, uint64_t* size) { return ask(__func__, array, size, kSize); }
TOPROPE_ARRAY(IntArray, int64_t, destroy)
TOPROPE_ARRAY(FloatArray, float, destroy)
TOPROPE_ARRAY(BoolArray, bool, destroy)
TOPROPE_ARRAY(TensorList, const aclTensor*, destroy_list)
TOPROPE_ARRAY(ScalarList, const aclScalar*, destroy_list)

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy(scalar); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
    return hand_out(__func__, tensor, &Tensor::shape, viewDims, viewDimsNum);
}
aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum) {
    return hand_out(__func__, tensor, &Tensor::storage_shape, storageDims, storageDimsNum);
}
aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue, uint64_t* stridesNum) {
    return hand_out(__func__, tensor, &Tensor::strides, stridesValue, stridesNum);
}
aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
    return ask(__func__, tensor, offset, std::mem_fn(&Tensor::offset));
}
aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
    return ask(__func__, tensor, format, std::mem_fn(&Tensor::format));
}
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
    return ask(__func__, tensor, dataType, std::mem_fn(&Tensor::type));
}
aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
    return ask(__func__, tensor, addr, [](const Tensor& given) { return given.memory->address; });
}
aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
    return acl_call(__func__, [&] { needed(tensor, "the tensor").memory->address = addr; });
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
    return acl_call(__func__, [&] { prepared(executor)->is_repeatable = true; });
}

// Documented programs also destroy an executor that its one run has used up.
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
    forget(executor);
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return move_one(__func__, executor, false, index, tensor, addr);
}
aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return move_one(__func__, executor, true, index, tensor, addr);
}
aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
    return move_one(__func__, executor, std::nullopt, index, tensor, addr);
}
aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor* executor, size_t /*irIndex*/, size_t relativeIndex,
                                         aclTensorList* tensors, void* addr) {
    return move_item(__func__, executor, false, relativeIndex, tensors, addr);
}
aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor* executor, size_t /*irIndex*/, size_t relativeIndex,
                                          aclTensorList* tensors, void* addr) {
    return move_item(__func__, executor, true, relativeIndex, tensors, addr);
}
aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor* executor, size_t /*irIndex*/, size_t relativeIndex,
                                    aclTensorList* tensors, void* addr) {
    return move_item(__func__, executor, std::nullopt, relativeIndex, tensors, addr);
}

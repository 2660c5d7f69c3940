// Shipped extensions cast a tensor's StorageImpl to their own copy of torch_npu's class, to read its format.
#include <c10/core/StorageImpl.h>
#include <c10/util/SmallVector.h>

#include "backend.h"

namespace toprope::pytorch {
namespace {

// Assumed: the members of those copies, in their order.
struct DescribedStorage : c10::StorageImpl {
    using StorageImpl::StorageImpl;

    c10::SmallVector<int64_t, 5> sizes;
    c10::SmallVector<int64_t, 5> strides;
    c10::SmallVector<int64_t, 5> stored_sizes;
    int64_t offset = 0;
    char unused = 0;
    aclFormat origin_format = ACL_FORMAT_ND;
    aclFormat format = ACL_FORMAT_ND;
    caffe2::TypeMeta type = caffe2::TypeMeta::Make<uint8_t>();
};

c10::intrusive_ptr<c10::StorageImpl> make_storage(c10::StorageImpl::use_byte_size_t tag, c10::SymInt bytes,
                                                  c10::DataPtr data, c10::Allocator* allocator, bool is_resizable) {
    if (!data && allocator != nullptr) data = allocator->allocate(bytes.expect_int());
    return c10::make_intrusive<DescribedStorage>(tag, std::move(bytes), std::move(data), allocator, is_resizable);
}

const bool kIsRegistered = (c10::SetStorageImplCreate(kNpu, make_storage), true);

}  // namespace

at::Tensor with_described_storage(at::TensorBase fresh) {
    c10::StorageImpl& plain = *fresh.storage().unsafeGetStorageImpl();
    auto storage = c10::make_intrusive<DescribedStorage>(c10::StorageImpl::use_byte_size_t(), plain.sym_nbytes(),
                                                         plain.set_data_ptr({}), plain.allocator(), true);
    storage->sizes.assign(fresh.sizes().begin(), fresh.sizes().end());
    storage->strides.assign(fresh.strides().begin(), fresh.strides().end());
    storage->stored_sizes = storage->sizes;
    storage->type = fresh.dtype();
    fresh.unsafeGetTensorImpl()->set_storage_keep_dtype(c10::Storage(std::move(storage)));
    return at::Tensor(std::move(fresh));
}

}  // namespace toprope::pytorch

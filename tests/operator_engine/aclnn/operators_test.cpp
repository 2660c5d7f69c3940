#include "toprope/operators.h"

#include <gmock/gmock.h>

#include <numeric>

#include "acl/acl.h"
#include "aclnn_pick.h"
#include "aclnn_scale.h"
#include "tests/support/owned.h"
#include "tests/support/sandbox.h"

namespace toprope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Dims = std::vector<int64_t>;

// Its elements count up from 0.
template <class T = float>
T* device(size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), 0);
    void* data = nullptr;
    aclrtMalloc(&data, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, count * sizeof(T), values.data(), count * sizeof(T), ACL_MEMCPY_HOST_TO_DEVICE);
    return static_cast<T*>(data);
}

template <class T>
std::vector<T> on_host(const T* data, size_t count) {
    std::vector<T> values(count);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(values.data(), count * sizeof(T), data, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
    return values;
}

aclTensor* new_view(void* data, const Dims& shape, const Dims& strides = {}, int64_t offset = 0,
                    aclDataType type = ACL_FLOAT) {
    return aclCreateTensor(shape.data(), shape.size(), type, strides.empty() ? nullptr : strides.data(), offset,
                           ACL_FORMAT_ND, nullptr, 0, data);
}

aclTensor* view(void* data, const Dims& shape, const Dims& strides = {}, int64_t offset = 0,
                aclDataType type = ACL_FLOAT) {
    return destroyed_at_exit(new_view(data, shape, strides, offset, type), aclDestroyTensor);
}

class Operators : public testing::Test {
protected:
    static void SetUpTestSuite() {
        aclInit(nullptr);
        aclrtSetDevice(0);
    }
    aclnnStatus prepare(const aclTensor* x, double factor, const char* mode, const aclTensor* y) {
        return aclnnScaleGetWorkspaceSize(x, factor, mode, y, &bytes, &executor);
    }
    aclnnStatus run() { return aclnnScale(bytes != 0 ? device(bytes) : nullptr, bytes, executor, nullptr); }

    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
};

TEST_F(Operators, TypesAttributesAndKeysReachTheKernel) {
    auto* const y = device<int32_t>(3);
    ASSERT_EQ(prepare(view(device<int32_t>(3), {3}, {}, 0, ACL_INT32), 2.5, "negate", view(y, {3}, {}, 0, ACL_INT32)),
              0);
    ASSERT_EQ(run(), 0);
    EXPECT_THAT(on_host(y, 3), ElementsAre(0, -2, -5));
    EXPECT_EQ(run(), ACLNN_ERR_PARAM_INVALID);
}

TEST_F(Operators, SetDataPtrNeedsNoSaveToBuffer) {
    for (const char* mode : {"passing", "lasting"}) {
        auto* const y = device(3);
        ASSERT_EQ(prepare(view(device(3), {3}), 3, mode, view(y, {3})), 0);
        ASSERT_EQ(run(), 0);
        EXPECT_THAT(on_host(y, 3), ElementsAre(0, 3, 6)) << mode;
    }
}

TEST_F(Operators, StridedViewsAreCopiedInAndOut) {
    const Dims shape{3, 1500, 5};
    const Dims to{20000, 12, 2};
    for (const Dims& from : {Dims{1, 3, 4500}, Dims{9000, 5, 1}, Dims{0, 7, 0}}) {
        float* const y = device(60000);
        ASSERT_EQ(prepare(view(device(30000), shape, from, 4), 2, nullptr, view(y, shape, to, 1)), 0);
        ASSERT_EQ(run(), 0);
        std::vector<float> expected(60000);
        std::iota(expected.begin(), expected.end(), 0);
        for (int64_t n = 0; n < 22500; ++n) {
            const auto at = [&](const Dims& strides) {
                return n / 7500 * strides[0] + n / 5 % 1500 * strides[1] + n % 5 * strides[2];
            };
            expected[1 + at(to)] = static_cast<float>(2 * (4 + at(from)));
        }
        EXPECT_EQ(on_host(y, 60000), expected);
    }
}

TEST_F(Operators, ARepeatableExecutorFollowsNewAddresses) {
    float* const y = device(2);
    aclTensor* const x = view(device(2), {2});
    ASSERT_EQ(prepare(x, 3, nullptr, view(y, {2})), 0);
    ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
    ASSERT_EQ(run(), 0);
    ASSERT_EQ(aclSetInputTensorAddr(executor, 0, x, device(9) + 7), 0);
    ASSERT_EQ(run(), 0);
    EXPECT_THAT(on_host(y, 2), ElementsAre(21, 24));
    EXPECT_EQ(aclDestroyAclOpExecutor(executor), 0);
}

TEST_F(Operators, RefusalsHaveTheirCodeAndCause) {
    aclTensor* const x = view(device(2), {2});
    EXPECT_EQ(prepare(nullptr, 1, nullptr, x), 161001);
    EXPECT_EQ(prepare(x, 1, nullptr, view(device(2), {2}, {}, 0, ACL_INT32)), 161002);
    EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("does not take (x: DT_FLOAT ND, y: DT_INT32 ND)"));
    EXPECT_EQ(prepare(x, 0, nullptr, x), 561002);
    EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("the factor is 0 (operators.cpp:"));
    ASSERT_EQ(prepare(view(nullptr, {0}), 0, nullptr, view(nullptr, {0})), 0);
    EXPECT_EQ(run(), 0);
}

TEST_F(Operators, ListsTemplateKeysAndComputedShapes) {
    const std::vector<aclTensor*> items{new_view(device(9) + 4, {3}), new_view(device(2), {2}),
                                        new_view(device(5), {5})};
    const aclTensorList* const list = aclCreateTensorList(items.data(), items.size());
    float* const y = device(3);
    aclTensor* const out = view(y, {3});
    EXPECT_EQ(aclnnPickGetWorkspaceSize(list, 3, out, &bytes, &executor), 561002);
    EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("no ASCENDC_TPL_ARGS_SEL covers the values (0, 3)"));
    ASSERT_EQ(aclnnPickGetWorkspaceSize(list, 2, out, &bytes, &executor), 0);
    ASSERT_EQ(aclnnPick(nullptr, 0, executor, nullptr), 0);
    int64_t* dims = nullptr;
    uint64_t rank = 0;
    ASSERT_EQ(aclGetViewShape(out, &dims, &rank), 0);
    EXPECT_THAT(Dims(dims, dims + rank), ElementsAre(2));
    delete[] dims;
    EXPECT_THAT(on_host(y, 2), ElementsAre(6, 2));
    EXPECT_EQ(aclDestroyTensorList(list), 0);
}

TEST_F(Operators, TheCInterfaceDescribesAndInfers) {
    EXPECT_THAT(topropeDescribeOperator("Scale"), HasSubstr(R"("types":[0,3])"));
    const double factor = 1;
    const topropeArgument arguments[] = {{"x", TOPROPE_INPUT, TOPROPE_TENSOR, view(nullptr, {4, 5})},
                                         {"factor", TOPROPE_ATTRIBUTE, TOPROPE_DOUBLE, &factor}};
    EXPECT_STREQ(topropeInferOutputs("Scale", arguments, 2), R"([[{"shape":[4,5],"type":0}]])");
    EXPECT_EQ(topropeDescribeOperator("Missing"), nullptr);
}

TEST(TensorDesc, KnowsItsSizeAndDimensions) {
    const Dims shape{3, 5};
    aclTensorDesc* const desc = aclCreateTensorDesc(ACL_FLOAT16, 2, shape.data(), ACL_FORMAT_ND);
    EXPECT_EQ(aclGetTensorDescSize(desc), 30U);
    EXPECT_EQ(aclGetTensorDescDim(desc, 1), 5);
    EXPECT_EQ(aclGetTensorDescDim(desc, 2), -1);
    aclDestroyTensorDesc(desc);
}

TEST(Packages, AnInstalledOneIsCheckedAndRefusesOtherChipsAndFormats) {
    const Sandbox box;
    box.write("main.c", R"(#include <stdio.h>
#include "acl/acl.h"
#include "aclnn_scale.h"
int main(void) {
    void* data; uint64_t bytes; aclOpExecutor* executor; int64_t size = 64;
    aclInit(0); aclrtSetDevice(0); aclrtMalloc(&data, 128, ACL_MEM_MALLOC_HUGE_FIRST); aclrtMemset(data, 128, 0, 128);
    aclTensor* x = aclCreateTensor(&size, 1, ACL_FLOAT, 0, 0, ACL_FORMAT_ND, 0, 0, data);
    if (aclnnScaleGetWorkspaceSize(x, 2, 0, x, &bytes, &executor)) return puts(aclGetRecentErrMsg()), 1;
    return aclnnScale(0, 0, executor, 0) || aclrtSynchronizeStream(0);
})");
    ASSERT_EQ(box.run(OUT "/custom_opp_*.run --quiet --install-path=opp && A=$PWD/opp/vendors/customize/op_api && "
                          "toprope cc main.c -I$A/include -L$A/lib -lcust_opapi -Wl,-rpath,$A/lib -o main")
                  .status,
              0);
    EXPECT_EQ(box.read("opp/vendors/config.ini"), "load_priority=customize\n");
    const Outcome checked = box.run("toprope check -- ./main");
    EXPECT_EQ(checked.status, 66);
    EXPECT_THAT(checked.err, HasSubstr("op_kernel/scale.asc:"));
    EXPECT_THAT(box.run("toprope run --soc Ascend910_9362 -- ./main").out,
                HasSubstr("its definition lists ascend910b"));
    box.write("opp/vendors/customize/toprope-package.json", R"({"format_version": 99})");
    EXPECT_THAT(box.run("./main").out, HasSubstr("format version 99"));
}

TEST(Packages, NothingOfTheUsersIsReplaced) {
    const Sandbox box;
    box.write("out/vendors/customize/mine", "kept");
    EXPECT_EQ(
        box.run("toprope build --out out " + (source_dir() / "tests/operator_engine/aclnn/project").string()).status,
        64);
    EXPECT_EQ(box.run(OUT "/custom_opp_*.run --install-path=out").status, 64);
    EXPECT_EQ(box.read("out/vendors/customize/mine"), "kept");
}

}  // namespace
}  // namespace toprope::test

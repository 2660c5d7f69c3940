// OpenMP's workers spin long after their last task, on the CPUs that the next launch needs. So little work goes
// without.
#pragma once

#include <ATen/Parallel.h>
#include <dlfcn.h>

namespace toprope::pytorch {

class OneThreadIfSmall {
public:
    explicit OneThreadIfSmall(int64_t elements) : usual_(elements < kFewestShared ? at::get_num_threads() : 1) {
        if (usual_ != 1) use_threads(1);
    }
    ~OneThreadIfSmall() {
        if (usual_ != 1) use_threads(usual_);
    }
    OneThreadIfSmall(const OneThreadIfSmall&) = delete;
    OneThreadIfSmall& operator=(const OneThreadIfSmall&) = delete;

private:
    static constexpr int64_t kFewestShared = int64_t{1} << 18;

    // Unlike at::set_num_threads, this is for the calling thread alone. PyTorch may be built without either library.
    static void use_threads(int count) {
        static const auto of_openmp = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
        static const auto of_mkl = reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local"));
        if (of_openmp != nullptr) of_openmp(count);
        if (of_mkl != nullptr) of_mkl(count);
    }

    int usual_;
};

}  // namespace toprope::pytorch

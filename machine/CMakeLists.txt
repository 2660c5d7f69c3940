add_library(toprope_machine OBJECT
    bounds.cpp copy.cpp core.cpp crash.cpp deadlock.cpp fiber.cpp flags.cpp global_memory.cpp launch.cpp
    launch_spec.cpp local_memory.cpp mapping.cpp print.cpp queues.cpp report.cpp settings.cpp symbolize.cpp
    thread_pool.cpp
    simd/arithmetic.cpp simd/conversion.cpp simd/estimates.cpp simd/movement.cpp simd/table.cpp
    vector/decode.cpp vector/gather.cpp vector/lanewise.cpp vector/reduce.cpp)
target_link_libraries(toprope_machine PUBLIC toprope_common hwy::hwy ${SLEEF_LIBRARY} Boost::context ${CMAKE_DL_LIBS})
# Kernels are written for at most eight lanes of a fixed size: AVX2, SSE4, NEON, and the portable fallback.
target_compile_definitions(toprope_machine PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

folder_sources(sources)
add_library(toprope_machine OBJECT ${sources})
target_link_libraries(toprope_machine PUBLIC toprope_common hwy::hwy ${SLEEF_LIBRARY} Boost::context ${CMAKE_DL_LIBS})
# Kernels are written for at most eight lanes of a fixed size: AVX2, SSE4, NEON, and the portable fallback.
target_compile_definitions(toprope_machine PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

folder_sources(sources)
add_library(toprope_machine OBJECT ${sources})
compile_by_folder(toprope_machine)
target_link_libraries(toprope_machine PUBLIC toprope_base hwy::hwy ${SLEEF_LIBRARY} Boost::context ${CMAKE_DL_LIBS})

# Their frames are hashed to see that a core spins, and unoptimised ones keep stale values.
set_source_files_properties(grid/fiber.cpp units/simt/block.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# Kernels are written for vectors of a fixed size. Those that move a fractal's blocks take at most eight lanes.
set(narrow_targets HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR)
file(GLOB simd_sources simd/*.cpp)
set_source_files_properties(${simd_sources} PROPERTIES
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(~(HWY_AVX3|${narrow_targets}))")
set_source_files_properties(simd/matrix.cpp PROPERTIES COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(~(${narrow_targets}))")

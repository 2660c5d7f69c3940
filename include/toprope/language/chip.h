// What the chip that a kernel is compiled for can do. Headers branch on these names, never on a chip.
#pragma once

#include <cstdint>

namespace toprope::chip_traits {

// A host compiler that is told nothing builds for A2.
#if defined(__NPU_ARCH__)
#define TOPROPE_ARCH __NPU_ARCH__
#else
#define TOPROPE_ARCH 2201
#endif

// One core has both the cube unit and the vector unit: Ascend310P and Ascend310B.
inline constexpr bool kCombinedCores = TOPROPE_ARCH == 2002 || TOPROPE_ARCH == 3002;
inline constexpr bool kResultsLeaveByVectorUnit = TOPROPE_ARCH == 2002;  // from L0C, there being no fixpipe
inline constexpr bool kMasksComparisons = TOPROPE_ARCH == 3002 || TOPROPE_ARCH == 3510;
// Register vector programming, SIMT, and the 8-bit and 4-bit floats: Ascend950.
#define TOPROPE_HAS_REGISTERS (TOPROPE_ARCH == 3510)
inline constexpr bool kHasRegisters = TOPROPE_HAS_REGISTERS;
// L0A is NZ, loads and stores take strides in both directions, and the cube unit multiplies small floats.
#define TOPROPE_HAS_TILE_LOADS (TOPROPE_ARCH == 3510)
inline constexpr bool kHasTileLoads = TOPROPE_HAS_TILE_LOADS;
// A cube core and each of its vector cores reach each other's memories, and have flags of their own.
inline constexpr bool kHasDirectPaths = TOPROPE_ARCH == 3510;

inline constexpr uint32_t kUbBytes = (TOPROPE_ARCH == 2201 ? 192 : TOPROPE_ARCH == 2002 ? 256 : 248) * 1024;
// What is left when the part that some calls keep temporaries in is taken away.
inline constexpr uint32_t kUsableUbBytes = kUbBytes - (TOPROPE_ARCH == 2201 || TOPROPE_ARCH == 2002 ? 8 * 1024 : 0);

}  // namespace toprope::chip_traits

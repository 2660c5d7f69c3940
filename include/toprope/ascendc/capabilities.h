// The calls that only some chips have.
#pragma once

#include "toprope/ascendc/arguments.h"

// Code that is built for no chip in particular, as our own library is, may use them all.
#define TOPROPE_HAS_Proposals (TOPROPE_ARCH == 0 || toprope::kChip.has_proposals)
#define TOPROPE_HAS_BlockPadding (TOPROPE_ARCH == 0 || toprope::kChip.has_block_padding)
#define TOPROPE_HAS_IndexSort (TOPROPE_ARCH == 0 || toprope::kChip.has_index_sort)
#define TOPROPE_HAS_Scatter (TOPROPE_ARCH == 0 || toprope::kChip.has_scatter)

#define TOPROPE_INSTEAD_OF_Proposals "only Ascend310P has it; use Sort32 and MrgSort"
#define TOPROPE_INSTEAD_OF_BlockPadding "only Ascend310P has it; use Gather"
#define TOPROPE_INSTEAD_OF_IndexSort "use RpSort16 and MrgSort4"
#define TOPROPE_INSTEAD_OF_Scatter "use Gather with the inverse offsets, or SetValue"

// The type only delays the assertion until the call is used.
#define TOPROPE_REQUIRE_CHIP(name, T, capability)             \
    static_assert(sizeof(T) != 0 && TOPROPE_HAS_##capability, \
                  #name " does not exist on this chip: " TOPROPE_INSTEAD_OF_##capability)

// AscendC::Std's sequences and value categories, which are the standard library's.
#pragma once

#include <utility>

namespace AscendC::Std {

using std::declval, std::forward, std::index_sequence, std::integer_sequence, std::make_index_sequence,
    std::make_integer_sequence, std::move;

}  // namespace AscendC::Std

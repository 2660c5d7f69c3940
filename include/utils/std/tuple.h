// AscendC::Std's tuples, which are the standard library's.
#pragma once

#include <tuple>

namespace AscendC::Std {

using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_element_t,
    std::tuple_size, std::tuple_size_v;

}  // namespace AscendC::Std

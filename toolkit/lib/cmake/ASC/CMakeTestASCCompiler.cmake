# The compiler is part of this package, so there is nothing to try.
set(CMAKE_ASC_COMPILER_WORKS 1 CACHE INTERNAL "")

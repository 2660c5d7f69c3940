// The tiling structures of the high-level calls on rows and shapes, which the host fills and kernels read.
#pragma once

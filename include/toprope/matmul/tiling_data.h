// TCubeTiling, which the host fills and kernels read.
#pragma once

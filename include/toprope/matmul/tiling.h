// Tiling of the Matmul object, for the host.
#pragma once

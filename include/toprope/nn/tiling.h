// Tiling and temporary sizes of the high-level calls on rows and shapes, for the host.
#pragma once

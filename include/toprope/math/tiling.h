// Temporary sizes of the elementwise high-level calls, for the host.
#pragma once

// The high-level calls that work element by element.
#pragma once

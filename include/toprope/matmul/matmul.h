// The Matmul object.
#pragma once

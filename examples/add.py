from pathlib import Path

import numpy as np

import toprope

x, y, z = np.random.rand(3, 100_003).astype(np.float32)

add = toprope.load(Path(__file__).with_name("add.asc"), check=True).add
add[8](x, y, z, x.size)  # on 8 cores
assert np.array_equal(z, x + y)
print("add: PASS")

import numpy as np

from hurray import vectors

weight = np.sin(np.arange(128, dtype=np.float32)).reshape(4, 32)
pack = vectors.Pack("acme")
pack.add("int4", weight, quantization="per_block", storage="int4", block_size=16)
pack.export("golden", c_header="golden.h")

import json
import subprocess

import acl
import numpy as np

from toprope import _toolkit

FLOAT, ND = 0, 2
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
ATTRIBUTES_DIFFER = 100023


def test_a_model_from_atc_runs(tmp_path):
    x = np.random.default_rng(0).standard_normal((3, 5, 7), dtype=np.float32)
    expected = x.transpose(2, 0, 1)
    entry = {
        "op": "Permute",
        "input_desc": [{"type": "float", "format": "ND", "shape": x.shape}],
        "output_desc": [{"type": "float", "format": "ND", "shape": expected.shape}],
        "attr": [{"name": "order", "type": "list_int", "value": [2, 0, 1]}],
    }
    (tmp_path / "op.json").write_text(json.dumps([entry]))
    atc = [_toolkit.toolkit() / "bin/atc", "--singleop=op.json", "--output=models", "--soc_version=Ascend910B1"]
    subprocess.run(atc, cwd=tmp_path, check=True)

    assert (acl.rt.set_device(0), acl.op.set_model_dir(str(tmp_path / "models"))) == (0, 0)
    addresses = [acl.rt.malloc(x.nbytes, 0)[0] for _ in range(2)]
    buffers = [acl.create_data_buffer(address, x.nbytes) for address in addresses]
    descs = [acl.create_tensor_desc(FLOAT, list(array.shape), ND) for array in (x, expected)]
    acl.set_tensor_desc_name(descs[0], "x")
    assert acl.rt.memcpy(addresses[0], x.nbytes, acl.util.numpy_to_ptr(x), x.nbytes, HOST_TO_DEVICE) == 0
    stream, _ = acl.rt.create_stream()
    attr = acl.op.create_attr()

    def execute(order):
        assert acl.op.set_attr_list_int(attr, "order", order) == 0
        return acl.op.execute_v2("Permute", descs[:1], buffers[:1], descs[1:], buffers[1:], attr, stream)

    assert execute([0, 1, 2]) == ATTRIBUTES_DIFFER
    assert "'order' is [0,1,2], and the model has [2,0,1]" in acl.get_recent_err_msg()
    assert (execute([2, 0, 1]), acl.rt.synchronize_stream(stream)) == (0, 0)
    y = np.empty(expected.shape, np.float32)
    assert acl.rt.memcpy(acl.util.numpy_to_ptr(y), y.nbytes, addresses[1], y.nbytes, DEVICE_TO_HOST) == 0
    assert np.array_equal(y, expected)
    acl.op.destroy_attr(attr)

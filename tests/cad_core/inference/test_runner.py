import subprocess
import sys

import onnx.parser

from cad_core.inference.runner import PROBE

SOURCE = """<ir_version: 8, opset_import: ["": 18]>
probe (uint8[1, 4] a) => (int32[1, 1] sum) <int8[4, 1] b = {127, 127, 127, 127}> {
    sum = MatMulInteger(a, b)
}"""


def test_the_probe_is_what_its_source_says():
    assert onnx.load_from_string(PROBE) == onnx.parser.parse_model(SOURCE)


def test_the_command_starts_without_the_slow_import():
    script = "import sys, app.cli.analyze; sys.exit('onnx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

"""Runs a model in the oldest ONNX Runtime that the manual claims.

scripts/python-env installs that into a folder, with the NumPy that it needs. A process holds only
one of each, so this file also runs as a program.
"""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import onnxruntime

FOLDER = os.environ.get("STRIDA_OLDEST_ONNXRUNTIME")
PROJECT = Path(__file__).parents[3] / "pyproject.toml"
VERSION = re.search(r"onnxruntime>=([\d.]+)", PROJECT.read_text())[1]


def results_here(model, library, feeds):
    """The model's results for each of the feeds, or the message of its failure."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if library:
        options.register_custom_ops_library(library)
    session = onnxruntime.InferenceSession(model, options)

    def results(feed):
        try:
            return session.run(None, {x.name: feed[x.name] for x in session.get_inputs()})
        except Exception as failure:  # The runtime's exceptions have no other base.
            return str(failure)

    return onnxruntime.__version__, [results(feed) for feed in feeds]


def results_there(*arguments):
    # The older NumPy cannot read the newer one's arrays in protocol 5.
    done = subprocess.run(
        [sys.executable, __file__],
        input=pickle.dumps(arguments, protocol=4),
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": FOLDER},
        check=True,
    )
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    pickle.dump(results_here(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer, protocol=4)

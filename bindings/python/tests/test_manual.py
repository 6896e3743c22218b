import ast
import inspect
import re
from pathlib import Path

import strida.torch as ops

PAGE = Path(__file__).parents[3] / "docs" / "python.md"


def test_the_manual_lists_every_function_with_its_signature():
    (block,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    calls = [line.value for line in ast.parse(block).body if isinstance(line, ast.Expr)]
    assert sorted(call.func.attr for call in calls) == sorted(ops.__all__)
    for call in calls:
        listed = [(argument.id, inspect.Parameter.empty) for argument in call.args]
        listed += [(keyword.arg, ast.literal_eval(keyword.value)) for keyword in call.keywords]
        parameters = inspect.signature(getattr(ops, call.func.attr)).parameters.values()
        assert listed == [(each.name, each.default) for each in parameters], call.func.attr

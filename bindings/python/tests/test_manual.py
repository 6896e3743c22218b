import ast
import inspect
import re
from pathlib import Path

import strida.torch as ops
import strida.torch.spconv  # noqa: F401  The table of operators names it.
import torch
from strida._records import RECORDS
from strida.torch._onnx._standard import STANDARD

ROOT = Path(__file__).parents[3]
FAMILIES = sorted(ROOT.glob("docs/operators/*.md"))


def rows_under(heading):
    """The cells of each row, in the families' tables whose first headings are these."""
    text = "".join(page.read_text() for page in FAMILIES)
    tables = re.findall(rf"^\| {re.escape(heading)} .*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    lines = "".join(tables).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_the_manual_lists_every_function_with_its_signature():
    text = "".join(page.read_text() for page in (ROOT / "docs/python.md", *FAMILIES))
    block = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    calls = [line.value for line in ast.parse(block).body if isinstance(line, ast.Expr)]
    assert sorted(call.func.attr for call in calls) == sorted(ops.__all__)
    for call in calls:
        listed = [(argument.id, inspect.Parameter.empty) for argument in call.args]
        listed += [(keyword.arg, ast.literal_eval(keyword.value)) for keyword in call.keywords]
        parameters = inspect.signature(getattr(ops, call.func.attr)).parameters.values()
        assert listed == [(each.name, each.default) for each in parameters], call.func.attr


def nodes_of(translation):
    """The ONNX operators that it names, itself or in the translations' functions that it calls."""
    source = inspect.getsource(translation)
    nodes = set(re.findall(r"op\.(\w+)\(", source))
    for name in set(re.findall(r"(?<![\w.])(\w+)\(", source)) - {translation.__name__}:
        called = translation.__globals__.get(name)
        if inspect.isfunction(called) and "._onnx." in called.__module__:
            nodes |= nodes_of(called)
    return nodes


def test_the_table_of_operators_agrees_with_the_records():
    listed, standard = set(), set()
    for line in rows_under("C++ | backward"):
        _, backward, _, python, records, node = line
        names = re.findall(r"`(\w+)`", records)
        assert all(hasattr(ops, name) for name in re.findall(r"`(\w+)`", python)), line
        if names:
            assert any(RECORDS[name].backward for name in names) == (backward == "yes"), line
        listed.update(names)
        if node:
            assert set(node.split(", ")) <= nodes_of(STANDARD[names[0]]), line
            standard.update(names)
    assert (listed, standard) == (set(RECORDS), set(STANDARD))


def signature(record):
    spelled = {"integer": "int", "integers": "ints"}
    inputs = [x.name + "?" * x.optional for x in record.inputs]
    options = [
        f"{x.name}{'?' * x.optional}: {'/'.join(x.choices) or spelled.get(x.kind, x.kind)}"
        for x in record.options
    ]
    gradients = [x.name for x in record.inputs if x.role != "constant" and record.backward]
    return [", ".join(names) for names in (inputs, options, record.results, gradients)]


def test_the_manual_lists_every_record():
    listed = {name.strip("`"): cells for name, *cells, _ in rows_under("record | inputs")}
    assert listed == {name: signature(record) for name, record in RECORDS.items()}


def test_every_link_leads_somewhere():
    for page in ROOT / "README.md", *ROOT.glob("docs/**/*.md"):
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.is_file(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
            assert not anchor or anchor in anchors, (page.name, name, anchor)


def test_the_readme_runs():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(block, names)
    features, grid = names["features"], names["grid"]
    expected = torch.nn.functional.grid_sample(features, grid, align_corners=False)
    torch.testing.assert_close(names["warped"], expected)
    assert features.grad is not None
    assert names["patched"].taken

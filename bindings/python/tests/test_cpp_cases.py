"""Every record has a case in tests/cases, so the C++ properties and the benchmarks reach it."""

import re
from pathlib import Path

from strida._records import RECORDS

CASES = Path(__file__).parents[3] / "tests" / "cases"


def covered():
    """The records that the cases name, each with a file that does."""
    return {
        record: str(path.relative_to(CASES))
        for path in CASES.glob("*/*.cpp")
        for records in re.findall(
            r'^STRIDA_CASE\w*\(\s*\w+,\s*"(.*)"', path.read_text(), re.MULTILINE
        )
        for record in records.split()
    }


def test_every_record_has_a_case():
    missing = sorted(RECORDS.keys() - covered().keys())
    assert not missing, f"no STRIDA_CASE in tests/cases/FAMILY/OPERATOR.cpp names {missing}"


def test_cases_name_only_records():
    assert not {name: path for name, path in covered().items() if name not in RECORDS}

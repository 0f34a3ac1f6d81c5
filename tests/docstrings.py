"""What every public function's docstring must hold, and running its examples."""

import doctest
import inspect
import re

SECTIONS = ("Parameters", "Returns", "Notes", "Examples")


def functions(package):
    return [name for name in package.__all__ if inspect.isfunction(getattr(package, name))]


def check(function):
    """It is in NumPy's style, describes each parameter, and its examples give what it says, in the working folder."""
    text = inspect.getdoc(function)
    sections = dict(re.findall(r"^(\w+)\n-{3,}\n(.*?)(?=^\w[\w ]*\n-{3,}|\Z)", text, re.MULTILINE | re.DOTALL))
    assert [name for name in SECTIONS if name not in sections] == []
    headings = re.findall(r"^(\S[^:\n]*)", sections["Parameters"], re.MULTILINE)
    described = {name.strip("*\\ ") for heading in headings for name in heading.split(",")}
    assert described == set(inspect.signature(function).parameters)
    examples = doctest.DocTestParser().get_doctest(text, {}, function.__name__, None, 0)
    report = []
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        examples, out=report.append
    )
    assert tried and not failed, "".join(report)

"""Python imports this at its start.

Our code runs under file names in angle brackets, which coverage.py leaves out of the project's figures.
"""

with open(__file__.rpartition("/")[0] + "/hwcode_start.py", "rb") as source:  # noqa: PTH123
    exec(compile(source.read(), "<hwcode_start>", "exec"), {"__name__": "hwcode_start"})

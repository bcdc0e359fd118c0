"""The Python sessions of the manual."""

import contextlib
import doctest
import os
import re
import tempfile
import unittest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


class Manual(unittest.TestCase):
    def test_its_sessions(self):
        text = PAGE.read_text(encoding="utf-8")
        session = "".join(re.findall(r"```pycon\n(.*?)```", text, re.S))
        test = doctest.DocTestParser().get_doctest(session, {}, PAGE.name, None, 0)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
            stack.callback(os.chdir, os.getcwd())
            os.chdir(folder)
            for name, source in re.findall(r"```twill file=(\S+)\n(.*?)```", text, re.S):
                Path(name).write_text(source)
            failed, tried = doctest.DocTestRunner(optionflags=flags).run(test)
        self.assertTrue(tried and not failed)

"""The commands of docs/scripts.md."""

import os
import re
import shlex

from .support import ROOT


def documented(start):
    """The arguments of each `ai-surrogate` command whose first one matches this pattern."""
    text = (ROOT / "docs" / "scripts.md").read_text(encoding="utf-8")
    lines = re.findall(rf"^ai-surrogate ({start}.*)$", text, re.MULTILINE)
    return [shlex.split(os.path.expandvars(line)) for line in lines]

"""Print what a page's commands really print:  python tests/docs/print_page.py docs/PAGE.md"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.manual.reading import follow

if __name__ == "__main__":
    steps = []
    for step in follow(Path(sys.argv[1]).read_text()):
        steps.append(step)
        verdict = f"DIFFERS: {step.problem}" if step.problem else "as shown"
        print(f"=== line {step.command.line}, exit {step.exit_code}, {verdict}")
        print(f"$ {step.command.text}\n{step.printed}", flush=True)
    differing = [step.command.line for step in steps if step.problem]
    print(f"=== {len(steps)} commands. Lines that differ: {differing or 'none'}")
    sys.exit(bool(differing))
